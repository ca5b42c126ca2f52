import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { StateBadge, TeamName } from "../../ui/badges";
import { CommandLine } from "../../ui/command_line";
import { Empty } from "../../ui/feedback";
import { number, percent, size, text } from "../../ui/format";
import { type Column, Table } from "../../ui/table";
import { Elapsed } from "../../ui/time";

const FIGURE = "number wide-only";

function columns(hasGpus: boolean): (Column<Api["TopJob"]> | false)[] {
  return [
    {
      title: "Job",
      cell: (job) => (
        <a href={href(`/jobs/${job.id}`)}>
          <span class="muted">{job.id}</span> {text(job.name)}
        </a>
      ),
    },
    { title: "State", cell: (job) => <StateBadge state={job.state} /> },
    { title: "User", cell: (job) => job.user },
    { title: "Team", class: "wide-only", cell: (job) => <TeamName name={job.team} /> },
    hasGpus && { title: "GPUs", class: FIGURE, cell: (job) => number(job.gpus) },
    hasGpus && { title: "GPU load", class: FIGURE, cell: (job) => percent(job.gpu_percent) },
    { title: "CPUs", class: FIGURE, cell: (job) => number(job.cpus) },
    { title: "CPU load", class: FIGURE, cell: (job) => percent(job.cpu_percent) },
    { title: "Memory", class: FIGURE, cell: (job) => size(job.memory_bytes) },
    { title: "Time", class: "number", cell: (job) => <Elapsed from={job.since} /> },
  ];
}

export function NodeJobs({ node }: { node: Api["NodeInDetail"]["now"] }) {
  const hasGpus = node.gpus.length > 0;
  const more = node.job_count - node.jobs.length;
  if (node.jobs.length === 0) {
    return (
      <Empty title="No job runs here">
        <CommandLine command={`corq submit ${hasGpus ? "--gpus 1 " : ""}-- python train.py`} />
      </Empty>
    );
  }
  return (
    <>
      <Table
        label={`Jobs on ${node.name}`}
        columns={columns(hasGpus)}
        rows={node.jobs}
        rowKey={(job) => job.id}
      />
      {more > 0 && (
        <p class="pager small">
          <a href={href("/jobs", { node: node.name })}>and {number(more)} more</a>
        </p>
      )}
    </>
  );
}
