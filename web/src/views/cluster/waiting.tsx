import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href } from "../../shell/location";
import { Badge } from "../../ui/badges";
import { STATE_TONES } from "../../ui/colors";
import { Empty, Loaded } from "../../ui/feedback";
import { commandText, spaced, text } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Due } from "../../ui/time";
import { reasonOf } from "../queue/job_cells";

const OLDEST = withQuery("/jobs", { state: "unapproved,queued", limit: 30 });
const MOST_SHOWN = 3;

/** An experiment's first job stands for the others, which would say the same. */
function fewOf(jobs: Api["ListedJob"][]): Api["ListedJob"][] {
  const firstOf = (experiment: string) => jobs.find((job) => job.experiment === experiment);
  return jobs
    .filter((job) => !job.experiment || firstOf(job.experiment) === job)
    .slice(0, MOST_SHOWN);
}

function WaitingJob({ job }: { job: Api["ListedJob"] }) {
  const why = reasonOf(job);
  return (
    <li>
      <span class="clip">
        <a href={href(`/jobs/${job.id}`)}>{text(job.name) || commandText(job.command)}</a>{" "}
        <span class="muted small">
          job {job.id} · {job.user}
        </span>
      </span>
      <Badge tone={STATE_TONES[job.state]}>{spaced(job.reason ?? job.state)}</Badge>
      <span class="clip muted small" title={why}>
        {why}
      </span>
      <span class="muted small">
        {job.estimated_start && (
          <>
            {job.estimate_uncertain ? "may start" : "starts"} <Due at={job.estimated_start} />
          </>
        )}
      </span>
    </li>
  );
}

export function Waiting() {
  const answer = useApi<Api["ListedJob"][]>(OLDEST, { periodMs: 2_000 });
  const toQueue = (
    <a class="small" href={href("/jobs")}>
      Open the queue
    </a>
  );
  return (
    <Card title="Waiting longest" actions={toQueue} flush>
      <Loaded answer={answer}>
        {(jobs) =>
          jobs.length === 0 ? (
            <Empty title="No job waits">
              <a class="button" href={href("/submit")}>
                Submit a job
              </a>
            </Empty>
          ) : (
            <ul class="cluster-waiting">
              {fewOf(jobs).map((job) => (
                <WaitingJob key={job.id} job={job} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
