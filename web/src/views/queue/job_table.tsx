import type { ComponentChildren } from "preact";

import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { Badge, StateBadge, TeamName } from "../../ui/badges";
import { type Column, type Sorting, Table } from "../../ui/table";
import { When } from "../../ui/time";
import { GpusCell, NameCell, RunTimeCell, StartCell } from "./job_cells";
import type { Row } from "./steady_rows";
import type { Ticks } from "./ticks";

type Job = Api["ListedJob"];

interface TickProps {
  label: string;
  isTicked: boolean;
  isPartial?: boolean;
  onToggle: (withShift: boolean) => void;
}

/** The whole cell is its target. A click that the label passed on might lose its shift key. */
function Tick({ label, isTicked, isPartial = false, onToggle }: TickProps) {
  function click(event: MouseEvent): void {
    if (event.target === event.currentTarget) {
      event.preventDefault();
    }
    onToggle(event.shiftKey);
  }
  return (
    <label class="tick" onClick={click}>
      <input type="checkbox" aria-label={label} checked={isTicked} indeterminate={isPartial} />
    </label>
  );
}

function tickColumn(rows: readonly Row[], ticks: Ticks): Column<Row> {
  const shown = rows.map(({ job }) => job);
  const count = shown.filter(ticks.has).length;
  return {
    title: "Select",
    class: "tick-cell",
    head: (
      <Tick
        label="Select the jobs on this page"
        isTicked={count === rows.length}
        isPartial={count > 0 && count < rows.length}
        onToggle={() => ticks.set(shown, count < rows.length)}
      />
    ),
    cell: ({ job }) => (
      <Tick
        label={`Select job ${job.id}`}
        isTicked={ticks.has(job)}
        onToggle={(withShift) => ticks.toggle(shown, job, withShift)}
      />
    ),
  };
}

/** What a row that has left would show here may no longer hold. */
function whilePresent(cell: (job: Job) => ComponentChildren) {
  return ({ job, hasLeft }: Row) => !hasLeft && cell(job);
}

interface JobTableProps {
  rows: readonly Row[];
  ticks: Ticks;
  sorting: Sorting;
}

export function JobTable({ rows, ticks, sorting }: JobTableProps) {
  const { teams } = useCaller();
  const columns: (Column<Row> | false)[] = [
    tickColumn(rows, ticks),
    { title: "ID", sortKey: "id", class: "number muted", cell: ({ job }) => job.id },
    { title: "Name", sortKey: "name", class: "name-cell", cell: (row) => <NameCell row={row} /> },
    {
      title: "State",
      sortKey: "state",
      class: "state-cell",
      cell: ({ job, hasLeft }) =>
        hasLeft ? <Badge>moved</Badge> : <StateBadge state={job.state} />,
    },
    { title: "User", sortKey: "user", class: "short wide-only", cell: ({ job }) => job.user },
    teams.length > 0 && {
      title: "Team",
      sortKey: "team",
      class: "short spare-second",
      cell: ({ job }) => <TeamName name={job.team} />,
    },
    {
      title: "GPUs",
      sortKey: "gpus",
      class: "number short wide-only",
      cell: ({ job }) => <GpusCell job={job} />,
    },
    {
      title: "Priority",
      sortKey: "priority",
      class: "number spare-second",
      cell: ({ job }) => job.priority,
    },
    {
      title: "Submitted",
      sortKey: "submitted",
      class: "number time-cell spare-first",
      cell: ({ job }) => <When at={job.submitted_at} />,
    },
    {
      title: "Start",
      sortKey: "started",
      class: "number time-cell wide-only",
      cell: whilePresent((job) => <StartCell job={job} />),
    },
    {
      title: "Run time",
      sortKey: "run_time",
      class: "number time-cell wide-only",
      cell: whilePresent((job) => <RunTimeCell job={job} />),
    },
  ];
  return (
    <Table
      label="Jobs"
      columns={columns}
      rows={rows}
      rowKey={({ job }) => job.id}
      isSelected={({ job }) => ticks.has(job)}
      sorting={sorting}
    />
  );
}
