import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { Badge, StateBadge } from "../../ui/badges";
import { commandText, moment, NOTHING, number, sentence, size, text } from "../../ui/format";
import { Elapsed } from "../../ui/time";
import { isActive, isFinished } from "../queue/job_actions";
import { Links, nodeLink } from "./links";
import { ShortTable } from "./short_list";

interface JobProps {
  job: Api["Job"];
}

function RunLinks({ job, ...which }: JobProps & { attempt?: number; replica?: number }) {
  return (
    <span class="job-links nowrap">
      {useCaller().mayManage(job.user) && <a href={href(`/jobs/${job.id}/logs`, which)}>Log</a>}
      <a href={href(`/jobs/${job.id}/charts`, which)}>Charts</a>
    </span>
  );
}

export function Attempts({ job }: JobProps) {
  // The rest of the page is about the latest, as long as the job is.
  const isToldAbove = job.attempts.length === 1 && (isActive(job.state) || isFinished(job.state));
  return (
    <ShortTable
      title="Attempts"
      rows={isToldAbove ? [] : job.attempts.toReversed()}
      rowKey={(attempt) => attempt.number}
      columns={[
        { title: "Attempt", cell: (attempt) => attempt.number },
        { title: "Outcome", cell: ({ outcome }) => <StateBadge state={outcome ?? job.state} /> },
        { title: "Started", class: "wide-only", cell: ({ started_at }) => moment(started_at) },
        {
          title: "Run time",
          class: "number",
          cell: ({ started_at, finished_at }) => <Elapsed from={started_at} to={finished_at} />,
        },
        { title: "Nodes", cell: ({ nodes }) => <Links to={nodes} link={nodeLink} /> },
        { title: "Message", class: "prose", cell: ({ message }) => sentence(text(message)) },
        {
          title: "Links",
          class: "buttons",
          cell: (attempt) => <RunLinks job={job} attempt={attempt.number} />,
        },
      ]}
    />
  );
}

function Health({ healthy }: Api["Replica"]) {
  if (healthy === null) {
    return <>{NOTHING}</>;
  }
  return <Badge tone={healthy ? "good" : "warn"}>{healthy ? "healthy" : "not healthy"}</Badge>;
}

export function Replicas({ job }: JobProps) {
  const noteOn = (replica: Api["Replica"]) =>
    sentence(text(replica.progress ?? replica.last_end)) ||
    (replica.decided && job.replicas.length > 1 ? "Its end decided the job's" : "");
  const hasMoreToTell =
    job.replicas.length > 1 ||
    job.service ||
    job.health_check !== null ||
    job.replicas.some(noteOn);
  return (
    <ShortTable
      title="Replicas"
      rows={hasMoreToTell ? job.replicas : []}
      rowKey={({ rank }) => rank}
      columns={[
        { title: "Rank", cell: ({ rank }) => rank },
        { title: "Role", cell: ({ role }) => role },
        { title: "State", cell: ({ state }) => <StateBadge state={state} /> },
        job.health_check !== null && { title: "Health", cell: (one) => <Health {...one} /> },
        { title: "Node", cell: ({ node }) => (node === null ? NOTHING : nodeLink(node)) },
        { title: "GPUs", cell: ({ gpus }) => gpus.join(", ") || NOTHING },
        {
          title: job.image === null ? "Process" : "Container",
          class: "mono wide-only",
          cell: ({ container, pid }) => container ?? pid ?? NOTHING,
        },
        job.service && { title: "Restarts", class: "number", cell: ({ restarts }) => restarts },
        job.replicas.some(noteOn) && { title: "Note", class: "prose", cell: noteOn },
        {
          title: "Links",
          class: "buttons",
          cell: ({ rank }) => <RunLinks job={job} replica={rank} />,
        },
      ]}
    />
  );
}

type StepRun = NonNullable<Api["Job"]["steps"]>[number];

function StepState({ run, job }: JobProps & { run: StepRun | undefined }) {
  if (!run) {
    return <span class="muted">{isFinished(job.state) ? "did not run" : "to come"}</span>;
  }
  if (run.exit_code === null) {
    return <StateBadge state={job.attempts.at(-1)?.outcome ? "stopped" : "running"} />;
  }
  return <StateBadge state={run.exit_code === 0 ? "succeeded" : "failed"} />;
}

export function Steps({ job }: JobProps) {
  const { pre = [], tasks = [], post = [], steps = [] } = job;
  const main = tasks.length > 0 ? tasks : [{ name: "command", command: job.command }];
  const hasSteps = pre.length + tasks.length + post.length > 0;
  // Steps begin in their order, so those that have begun are the first.
  const rows = [...pre, ...main, ...post].map((step, index) => ({
    step,
    index,
    run: steps[index],
  }));
  const attemptEnd = job.attempts.at(-1)?.finished_at;
  return (
    <ShortTable
      title="Steps"
      rows={hasSteps ? rows : []}
      rowKey={({ index }) => index}
      columns={[
        { title: "Step", cell: ({ step, run }) => text(run?.name ?? step.name) },
        { title: "State", cell: ({ run }) => <StepState job={job} run={run} /> },
        {
          title: "Run time",
          class: "number",
          cell: ({ run }) => <Elapsed from={run?.started_at} to={run?.finished_at ?? attemptEnd} />,
        },
        { title: "Exit code", class: "number", cell: ({ run }) => number(run?.exit_code) },
        {
          title: "Command",
          class: "mono prose wide-only",
          cell: ({ step }) => commandText(step.command),
        },
      ]}
    />
  );
}

function placeOf({ workspace, path }: { workspace?: string | null; path?: Api["Bytes"] }): string {
  return (workspace ? `${workspace}:` : "") + text(path);
}

export function Files({ job }: JobProps) {
  const inputs = (job.inputs ?? []).map((input) => ({
    ...input,
    kind: "input",
    place: placeOf(input) || `output ${input.from_output} of ${input.from_job}`,
    files: null,
  }));
  const outputs = (job.outputs ?? []).map((output) => ({
    ...output,
    kind: "output",
    place: placeOf(output),
  }));
  return (
    <ShortTable
      title="Inputs and outputs"
      rows={[...inputs, ...outputs]}
      rowKey={({ kind, name }) => `${kind} ${name}`}
      columns={[
        { title: "Name", cell: ({ name }) => name },
        { title: "Kind", cell: ({ kind }) => kind },
        { title: "Place", class: "mono prose", cell: ({ place }) => place },
        { title: "Files", class: "number", cell: ({ files }) => number(files) },
        { title: "Size", class: "number", cell: (file) => size(file.size) },
      ]}
    />
  );
}
