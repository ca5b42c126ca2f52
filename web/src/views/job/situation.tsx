import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href } from "../../shell/location";
import { Badge } from "../../ui/badges";
import { STATE_TONES } from "../../ui/colors";
import { duration, moment, number, sentence, size, spaced, text } from "../../ui/format";
import { Card, Fact, Facts } from "../../ui/layout";
import { Meter } from "../../ui/meter";
import { Elapsed, now, When } from "../../ui/time";
import { isActive, isFinished } from "../queue/job_actions";
import { tellingReplica } from "./choice";
import { idLink, Links, nodeLink } from "./links";
import { LastLines } from "./log/last_lines";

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
          <Fact label="Waiting for">
            <Elapsed from={since ?? job.submitted_at} />
          </Fact>
        </Facts>
      </div>
    </Card>
  );
}

function TimeUsed({ started, limit }: { started: string; limit: number }) {
  const used = (now() - Date.parse(started)) / 1000;
  const words = `${duration(used)} of at most ${duration(limit)}`;
  return (
    <div class="job-gauge">
      {words}
      <Meter label={words} total={limit} parts={[{ value: used }]} />
    </div>
  );
}

function RunFacts({ job }: { job: Api["Job"] }) {
  const attempt = job.attempts.at(-1);
  const started = attempt?.started_at;
  return (
    <Facts>
      <Fact label="Exit code">{job.exit_code}</Fact>
      <Fact label="Meaning">{job.error}</Fact>
      <Fact label="Started">{started && moment(started)}</Fact>
      <Fact label="Ended">{job.finished_at && moment(job.finished_at)}</Fact>
      <Fact label="Run time">
        {started && job.time_limit !== null && isActive(job.state) ? (
          <TimeUsed started={started} limit={job.time_limit} />
        ) : (
          started && <Elapsed from={started} to={attempt.finished_at} />
        )}
      </Fact>
      <Fact label="On">{attempt?.nodes[0] && <Links to={attempt.nodes} link={nodeLink} />}</Fact>
    </Facts>
  );
}

function Ended({ job }: { job: Api["Job"] }) {
  const attempt = job.attempts.at(-1);
  const showsLog = useCaller().mayManage(job.user) && attempt !== undefined;
  const replica = showsLog ? tellingReplica(attempt) : 0;
  const wholeLog = href(`/jobs/${job.id}/logs`, { replica: replica || null });
  return (
    <Card title="How it ended" actions={showsLog && <a href={wholeLog}>Whole log</a>}>
      <div class="stack">
        {text(job.message) && <Headline {...job} />}
        <RunFacts job={job} />
        {showsLog && <LastLines job={job.id} attempt={attempt.number} replica={replica} />}
      </div>
    </Card>
  );
}

/** The first thing that a visitor wants to know, which depends on the job's state. */
export function Situation({ job }: { job: Api["Job"] }) {
  if (isFinished(job.state)) {
    return <Ended job={job} />;
  }
  if (!isActive(job.state)) {
    return <Waiting job={job} />;
  }
  return (
    <Card title="How it runs">
      <div class="stack">
        {text(job.message) && <Headline {...job} />}
        <RunFacts job={job} />
      </div>
    </Card>
  );
}
