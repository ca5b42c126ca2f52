import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { Badge } from "../../ui/badges";
import { commandText, duration, NOTHING, number, text } from "../../ui/format";
import { Meter } from "../../ui/meter";
import { Due, Elapsed, now, When } from "../../ui/time";
import { isActive, isFinished, isWaiting } from "./job_actions";
import type { Row } from "./steady_rows";

type Job = Api["ListedJob"];

const LONGEST_TEXT = 500;
const NEARLY_UP = 0.9;

function commandOf(job: Job): string {
  const words = job.command.length > 0 ? job.command : (job.roles[0]?.command ?? []);
  return commandText(words.slice(0, LONGEST_TEXT)).slice(0, LONGEST_TEXT);
}

function placeOf(job: Job): string {
  const nodes = [...new Set(job.replicas.map((replica) => replica.node).filter(Boolean))];
  return nodes.length > 3 ? `On ${nodes.length} nodes` : `On ${nodes.join(", ")}`;
}

/** Why it waits, or how it ended. */
export function reasonOf({ message }: Job): string {
  return text(message).replace(/^[a-z](?=[a-z]*([ ;,]|$))/, (letter) => letter.toUpperCase());
}

function detailOf({ job, hasLeft }: Row): string {
  if (hasLeft) {
    return "It has changed, and is no longer on this page";
  }
  // A job without a name has its command for a title.
  const facts = [isActive(job.state) && placeOf(job), job.name && commandOf(job)];
  return reasonOf(job) || facts.filter(Boolean).join(" · ");
}

export function NameCell({ row }: { row: Row }) {
  const { job } = row;
  const title = job.name ?? (commandOf(job) || `Job ${job.id}`);
  const detail = detailOf(row);
  return (
    <>
      <div class="job-title">
        <a class={job.name ? "clip" : "clip mono"} href={href(`/jobs/${job.id}`)} title={title}>
          {title}
        </a>
        {job.experiment && (
          <a class="badge" data-tone="violet" href={href(`/experiments/${job.experiment}`)}>
            {job.experiment}[{job.index}]
          </a>
        )}
        {job.preemptible && (
          <span class="wide-only" title="It may be stopped and queued again, to make room">
            <Badge>preemptible</Badge>
          </span>
        )}
      </div>
      <div class="job-detail job-reason clip muted" title={detail}>
        {detail}
      </div>
    </>
  );
}

export function GpusCell({ job }: { job: Job }) {
  const { gpus, gpu_type: type } = job.resources;
  const total =
    job.roles.length > 0
      ? job.roles.reduce((sum, role) => sum + role.count * (role.gpus ?? gpus), 0)
      : job.replica_count * gpus;
  if (total === 0) {
    return <span class="muted">{NOTHING}</span>;
  }
  return (
    <>
      {number(total)}
      {type && <div class="job-detail muted clip">{type}</div>}
    </>
  );
}

export function StartCell({ job }: { job: Job }) {
  if (!isWaiting(job.state) || job.estimated_start === null) {
    return <When at={job.started_at} />;
  }
  return (
    <>
      <Due at={job.estimated_start} />
      <div class="job-detail muted">{job.estimate_uncertain ? "a guess" : "estimated"}</div>
    </>
  );
}

function TimeMeter({ startedAt, limit }: { startedAt: string; limit: number }) {
  const used = Math.min((now() - Date.parse(startedAt)) / 1000, limit);
  const color = used >= NEARLY_UP * limit ? "var(--bad)" : "var(--accent)";
  return (
    <Meter
      label={`${duration(limit - used)} left`}
      total={limit}
      parts={[{ value: used, color }]}
    />
  );
}

export function RunTimeCell({ job }: { job: Job }) {
  const limit = isFinished(job.state) ? null : job.time_limit;
  return (
    <>
      <Elapsed from={job.started_at} to={job.finished_at} />
      {limit !== null && <span class="muted"> / {duration(limit)}</span>}
      {limit !== null && job.started_at && isActive(job.state) && (
        <TimeMeter startedAt={job.started_at} limit={limit} />
      )}
    </>
  );
}
