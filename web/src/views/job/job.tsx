import "./job.css";

import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href, queryValue } from "../../shell/location";
import { StateBadge, TeamName } from "../../ui/badges";
import { Empty, Loaded } from "../../ui/feedback";
import { sentence } from "../../ui/format";
import { Card, Page, Tabs } from "../../ui/layout";
import { When } from "../../ui/time";
import { Actions } from "./actions";
import { ChartsTab } from "./charts";
import { LogsTab } from "./logs";
import { Overview } from "./overview";

const TABS = [
  { name: "", label: "Overview", Body: Overview },
  { name: "logs", label: "Logs", Body: LogsTab },
  { name: "charts", label: "Charts", Body: ChartsTab },
] as const;

function Byline({ job }: { job: Api["Job"] }) {
  return (
    <span class="job-byline">
      {job.name && <span>Job {job.id}</span>}
      <span>{job.user}</span>
      {job.team && <TeamName name={job.team} />}
      {job.experiment && (
        <a href={href(`/experiments/${job.experiment}`)}>Experiment {job.experiment}</a>
      )}
      <span>
        submitted <When at={job.submitted_at} />
      </span>
    </span>
  );
}

function JobPage({ job, tab }: { job: Api["Job"]; tab: string }) {
  const current = TABS.find(({ name }) => name === tab) ?? TABS[0];
  const chosen = { attempt: queryValue("attempt"), replica: queryValue("replica") };
  const tabs = TABS.map(({ name, label }) => ({
    label,
    href: name ? href(`/jobs/${job.id}/${name}`, chosen) : href(`/jobs/${job.id}`),
    isCurrent: name === current.name,
  }));
  return (
    <Page
      title={job.name ?? `Job ${job.id}`}
      badge={<StateBadge state={job.state} />}
      subtitle={<Byline job={job} />}
      actions={<Actions job={job} />}
    >
      <Tabs label="Job" tabs={tabs} />
      <current.Body job={job} />
    </Page>
  );
}

export function JobView({ id, tab }: { id: string; tab: string }) {
  const job = useApi<Api["Job"]>(`/jobs/${id}`);
  if (job.error?.status !== 404) {
    return <Loaded answer={job}>{(known) => <JobPage job={known} tab={tab} />}</Loaded>;
  }
  return (
    <Page title={`Job ${id}`}>
      <Card>
        <Empty title={sentence(job.error.message)}>
          <a class="button" href={href("/jobs")}>
            Go to the queue
          </a>
        </Empty>
      </Card>
    </Page>
  );
}
