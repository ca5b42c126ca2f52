import type { Api } from "../../api/types";
import { href, here } from "../../shell/location";
import { TeamName } from "../../ui/badges";
import { NOTHING, number, size } from "../../ui/format";
import { Meter } from "../../ui/meter";
import type { Column } from "../../ui/table";
import { amount } from "./totals";

type Row = Api["UsageRow"];
export type Grouping = "team" | "user" | "project" | "job";

/** A group leads to its own jobs, in the same period. */
function GroupLink({ row, by }: { row: Row; by: Exclude<Grouping, "job"> }) {
  const name = row[by];
  const query = {
    ...Object.fromEntries(here.value.query),
    [by]: name ?? "none",
    by: "job",
    sort: null,
    page: null,
  };
  const label = by === "team" && name ? <TeamName name={name} /> : (name ?? `No ${by}`);
  return <a href={href("/usage", query)}>{label}</a>;
}

function subjectColumns(by: Grouping): Column<Row>[] {
  if (by !== "job") {
    return [
      {
        title: by.charAt(0).toUpperCase() + by.slice(1),
        sortKey: by,
        cell: (row) => <GroupLink row={row} by={by} />,
      },
      { title: "Jobs", class: "number", sortKey: "jobs", cell: (row) => number(row.jobs) },
    ];
  }
  return [
    {
      title: "Job",
      cell: (row) => (
        <a href={href(`/jobs/${row.job}`)}>
          {row.job} {row.name}
        </a>
      ),
    },
    { title: "User", cell: (row) => row.user },
    { title: "Team", cell: (row) => <TeamName name={row.team ?? null} /> },
    { title: "Project", cell: (row) => row.project ?? NOTHING },
  ];
}

type Figure = { [Key in keyof Row]-?: Row[Key] extends number | null ? Key : never }[keyof Row];

const FIGURES: [Figure, string, (value: number | null) => string][] = [
  ["gpu_hours_busy", "Busy hours", amount],
  ["energy_kwh", "kWh", amount],
  ["cpu_hours", "CPU hours", amount],
  ["memory_peak_bytes", "Peak memory", size],
  ["io_read_bytes", "Read", size],
  ["io_write_bytes", "Written", size],
  ["cost", "Cost", amount],
];

/** A figure that no row has gets no column. */
export function reportColumns(by: Grouping, rows: Row[]): Column<Row>[] {
  const mostHours = rows.reduce((most, row) => Math.max(most, row.gpu_hours), 0);
  const currency = rows[0]?.currency;
  return [
    ...subjectColumns(by),
    {
      title: "GPU hours",
      class: "number",
      sortKey: "gpu_hours",
      cell: (row) => amount(row.gpu_hours),
    },
    {
      title: "Compared",
      head: <span class="visually-hidden">Compared</span>,
      class: "usage-bar wide-only",
      cell: (row) => (
        <Meter
          label={`${amount(row.gpu_hours)} GPU hours`}
          total={mostHours}
          parts={[{ value: row.gpu_hours }]}
        />
      ),
    },
    ...FIGURES.filter(([key]) => rows.some((row) => row[key] !== null)).map(
      ([key, title, format]): Column<Row> => ({
        title: key === "cost" && currency ? `${title} in ${currency}` : title,
        class: "number",
        sortKey: key,
        cell: (row) => format(row[key]),
      }),
    ),
  ];
}
