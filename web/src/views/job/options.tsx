import type { Api } from "../../api/types";
import { CommandLine } from "../../ui/command_line";
import { commandText, counted, duration, moment, size, spaced, text } from "../../ui/format";
import { Card, Fact, Facts } from "../../ui/layout";

const SWITCHES = [
  "preemptible",
  "service",
  "terminal",
  "snapshot",
  "no_requeue",
  "host_network",
  "host_ipc",
  "privileged",
] as const;

function resourcesText({ gpus, gpu_type, cpus, memory }: Api["Resources"]): string {
  return [
    gpus > 0 && counted(gpus, gpu_type ? `${gpu_type} GPU` : "GPU"),
    counted(cpus, "CPU"),
    memory !== null && `${size(memory)} of memory`,
  ]
    .filter(Boolean)
    .join(", ");
}

function pairs(values: object): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${String(value)}`)
    .join(", ");
}

function mountText({ workspace, subfolder, read_only }: Api["Job"]["mounts"][number]): string {
  return workspace + (subfolder ? `/${subfolder}` : "") + (read_only ? ":ro" : "");
}

function code(words: string | null) {
  return words && <code>{words}</code>;
}

function RoleFact({ role, usual }: { role: Api["Role"]; usual: Api["Resources"] }) {
  const resources = {
    gpus: role.gpus ?? usual.gpus,
    gpu_type: role.gpu_type ?? usual.gpu_type,
    cpus: role.cpus ?? usual.cpus,
    memory: role.memory ?? usual.memory,
  };
  return (
    <Fact label={`${role.count} × ${role.name}`}>
      {resourcesText(resources)}
      <div>{code(commandText(role.command))}</div>
    </Fact>
  );
}

function Request({ job }: { job: Api["Job"] }) {
  const { roles, replica_count, time_limit, time_limit_set_for } = job;
  return (
    <>
      {roles.map((role) => (
        <RoleFact key={role.name} role={role} usual={job.resources} />
      ))}
      <Fact label="Resources">
        {roles.length === 0 &&
          (replica_count > 1 ? `${replica_count} replicas, each with ` : "") +
            resourcesText(job.resources)}
      </Fact>
      <Fact label="Counted resources">{pairs(job.counted_resources)}</Fact>
      <Fact label="Node selector">{pairs(job.node_selector)}</Fact>
      <Fact label="Time limit">
        {time_limit === null ? "none" : duration(time_limit)}
        {time_limit_set_for && `, the maximum of ${time_limit_set_for}`}
      </Fact>
      <Fact label="Priority">{job.priority}</Fact>
      <Fact label="Earliest start">{job.begin && moment(job.begin)}</Fact>
      <Fact label="Options">
        {SWITCHES.filter((name) => job[name])
          .map(spaced)
          .join(", ")}
      </Fact>
    </>
  );
}

function Supervision({ job }: { job: Api["Job"] }) {
  const { warn_signal, health_check } = job;
  return (
    <>
      <Fact label="Retries">
        {job.retries > 0 && `${job.retries}, after ${duration(job.retry_delay)}`}
      </Fact>
      <Fact label="Requeues on timeout">{job.requeue_on_timeout || null}</Fact>
      <Fact label="Stop signal">{`${job.signal}, with ${duration(job.grace)} of grace`}</Fact>
      <Fact label="Warning signal">
        {warn_signal && `${warn_signal.signal}, ${duration(warn_signal.before)} before the limit`}
      </Fact>
      <Fact label="Health check">
        {health_check &&
          `${health_check.path} at ${health_check.port}, every ${duration(health_check.period)}`}
      </Fact>
      <Fact label="Notifies of">{job.notify?.join(", ")}</Fact>
    </>
  );
}

function Setting({ job }: { job: Api["Job"] }) {
  const { git, template, template_version } = job;
  return (
    <>
      <Fact label="Image">{code(job.image)}</Fact>
      <Fact label="Mounts">{job.mounts.map(mountText).join(", ")}</Fact>
      <Fact label="Shared memory">{job.shm !== null && size(job.shm)}</Fact>
      <Fact label="Folder">{code(text(job.workdir))}</Fact>
      <Fact label="Commit">
        {git && code(git.commit.slice(0, 12) + (git.dirty ? ", with changes" : ""))}
      </Fact>
      <Fact label="Log file">{code(text(job.log_path ?? job.output))}</Fact>
      <Fact label="Secrets">{Object.keys(job.secrets).join(", ")}</Fact>
      <Fact label="Template">
        {template && template + (template_version === null ? "" : `@${template_version}`)}
      </Fact>
      <Fact label="Stage">{job.stage}</Fact>
      <Fact label="Index">{job.index}</Fact>
      <Fact label="Project">{job.project}</Fact>
    </>
  );
}

export function Options({ job }: { job: Api["Job"] }) {
  return (
    <Card title="Command and options">
      <div class="stack">
        {job.command.length > 0 && !job.tasks?.length && (
          <CommandLine command={commandText(job.command)} />
        )}
        <Facts>
          <Request job={job} />
          <Supervision job={job} />
          <Setting job={job} />
        </Facts>
      </div>
    </Card>
  );
}
