import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { Badge } from "../../ui/badges";
import { STATE_TONES } from "../../ui/colors";
import { duration, moment, number, sentence, size, spaced, text } from "../../ui/format";
import { Card, Fact, Facts } from "../../ui/layout";
import { Meter } from "../../ui/meter";
import { Elapsed, When } from "../../ui/time";
import { isActive, isFinished } from "../queue/job_actions";
import type { RunProps } from "./choice";
import { type InlineFact, InlineFacts } from "./inline_facts";
import { idLink, Links, nodeLink } from "./links";

const UNIT_NAMES: Record<string, string> = { gpus: "GPUs", cpus: "CPUs" };

function Headline({ state, reason, message }: Pick<Api["Why"], "state" | "reason" | "message">) {
  return (
    <p class="job-headline">
      {reason && <Badge tone={STATE_TONES[state]}>{spaced(reason)}</Badge>}
      {sentence(text(message) || `the job is in the state ${state}`)}
    </p>
  );
}

function Shortage({ unit, requested, available }: Api["Why"]) {
  if (unit === null || requested === null || available === null) {
    return null;
  }
  const isMemory = /bytes|memory/.test(unit);
  const amount = isMemory ? size : number;
  const words = `needs ${amount(requested)}, ${amount(available)} available`;
  return (
    <Fact label={isMemory ? "Memory" : (UNIT_NAMES[unit] ?? unit)}>
      <div class="job-gauge">
        {words}
        <Meter
          label={words}
          total={Math.max(requested, available)}
          parts={[{ value: available }]}
        />
      </div>
    </Fact>
  );
}

function EstimatedStart({ estimated_start, estimate_uncertain, estimate_predicted }: Api["Why"]) {
  const basis = estimate_uncertain
    ? "a guess, since jobs ahead have no time limit"
    : estimate_predicted && "from how long earlier jobs ran";
  return (
    <Fact label="Estimated start">
      {estimated_start && (
        <>
          <When at={estimated_start} />
          <span class="muted">
            , {moment(estimated_start)}
            {basis && ` (${basis})`}
          </span>
        </>
      )}
    </Fact>
  );
}

function Waiting({ job }: { job: Api["Job"] }) {
  const why = useApi<Api["Why"]>(`/jobs/${job.id}/why`, { periodMs: 1_000 }).data;
  const since = job.history.findLast(({ state }) => state === job.state)?.at;
  return (
    <Card title="Why it waits">
      <div class="stack">
        <Headline {...(why?.state === job.state ? why : job)} />
        <Facts>
          {why && <Shortage {...why} />}
          <Fact label="In its way">
            {why && why.blocked_by.length > 0 && <Links to={why.blocked_by} link={idLink} />}
          </Fact>
          {why && <EstimatedStart {...why} />}
          <Fact label="Expected run time">
            {why?.expected_run_time != null && duration(why.expected_run_time)}
          </Fact>
          <Fact label="Has waited">
            <Elapsed from={since ?? job.submitted_at} />
          </Fact>
        </Facts>
      </div>
    </Card>
  );
}

/** A single replica has no table, so its cards and its process are told here. */
function placeFacts({ job, attempt }: RunProps): InlineFact[] {
  const only = attempt.replicas.length === 1 ? attempt.replicas[0] : undefined;
  const process = attempt.outcome === null && (only?.container ?? only?.pid);
  return [
    ["On", attempt.nodes.length > 0 && <Links to={attempt.nodes} link={nodeLink} />],
    ["GPUs", only?.gpus.join(", ")],
    [job.image === null ? "Process" : "Container", process],
  ];
}

function Run({ job }: { job: Api["Job"] }) {
  const attempt = job.attempts.at(-1);
  const facts: InlineFact[] = [
    ["Exit code", job.exit_code],
    ["Meaning", job.error],
    ["Attempt", job.attempt > 1 && job.attempt],
    ["Started", attempt?.started_at && moment(attempt.started_at)],
    ["Ended", job.finished_at && moment(job.finished_at)],
    ...(attempt ? placeFacts({ job, attempt }) : []),
  ];
  return (
    <section
      class="card job-run"
      aria-label={isFinished(job.state) ? "How it ended" : "How it runs"}
    >
      {text(job.message) && <Headline {...job} />}
      <InlineFacts facts={facts} />
    </section>
  );
}

/** The first thing that a visitor wants to know, which depends on the job's state. */
export function Situation({ job }: { job: Api["Job"] }) {
  return isActive(job.state) || isFinished(job.state) ? <Run job={job} /> : <Waiting job={job} />;
}
