import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { Badge, TeamName } from "../../ui/badges";
import { Empty } from "../../ui/feedback";
import { counted, duration, NOTHING, number } from "../../ui/format";
import { Card } from "../../ui/layout";
import { type Column, Table } from "../../ui/table";
import { Due } from "../../ui/time";
import { END_BASES, jobTitle, placesText } from "./words";

type Timeline = Api["Timeline"];
type Start = Timeline["next"][number];
type Reservation = Timeline["reservations"][number];

const CAUSES: Record<keyof Timeline["unplanned"], string> = {
  far_back: "too far back in the queue",
  after_others: "behind other jobs or their experiment's turn",
  unpredictable: "behind jobs without a time limit",
  blocked: "held by a drain, a fault or a limit",
  too_large: "too large for the present nodes",
  unapproved: "not yet approved",
};

const WHO: Column<Start | Reservation>[] = [
  { title: "Job", cell: (row) => <a href={href(`/jobs/${row.job}`)}>{jobTitle(row)}</a> },
  { title: "User", class: "wide-only", cell: (row) => row.user },
  { title: "Team", class: "wide-only", cell: (row) => <TeamName name={row.team} /> },
];

const STARTS: Column<Start>[] = [
  ...WHO,
  {
    title: "Starts",
    cell: (row) => (
      <>
        <Due at={row.start} /> {row.uncertain && <Badge>a guess</Badge>}
      </>
    ),
  },
  { title: "Place", cell: (row) => placesText(row.places) },
  {
    title: "Runs for",
    class: "wide-only",
    cell: ({ start, end, end_basis }) => (
      <>
        {end === null ? NOTHING : duration((Date.parse(end) - Date.parse(start)) / 1000)}{" "}
        <span class="muted">({END_BASES[end_basis]})</span>
      </>
    ),
  },
];

function roomOf({ within, places, team, user }: Reservation): string {
  if (within === "nodes") {
    return placesText(places);
  }
  return within === "quota" ? `in the quota of ${team}` : `in the limit of ${user}`;
}

const RESERVATIONS: Column<Reservation>[] = [
  ...WHO,
  {
    title: "Reserved from",
    cell: ({ start }) => (start ? <Due at={start} /> : "as it comes free"),
  },
  { title: "Room", cell: roomOf },
];

function soonestFirst(one: Reservation, other: Reservation): number {
  const timeOf = ({ start }: Reservation) => (start ? Date.parse(start) : Number.MAX_VALUE);
  return timeOf(one) - timeOf(other);
}

function Unplanned({ counts }: { counts: Timeline["unplanned"] }) {
  const causes = (Object.keys(CAUSES) as (keyof typeof CAUSES)[]).filter((why) => counts[why] > 0);
  const total = causes.reduce((sum, why) => sum + counts[why], 0);
  if (total === 0) {
    return null;
  }
  return (
    <p class="gantt-unplanned muted small">
      No place is planned for{" "}
      <a href={href("/jobs", { state: "unapproved,queued" })}>{counted(total, "waiting job")}</a>:{" "}
      {causes.map((why) => `${number(counts[why])} ${CAUSES[why]}`).join("; ")}.
    </p>
  );
}

function firstOf(shown: unknown[], total: number) {
  return (
    total > shown.length && (
      <span class="muted small">
        The first {shown.length} of {number(total)}
      </span>
    )
  );
}

/** The plan in words, on all nodes: for a phone and a screen reader, too. */
export function PlannedNext({ timeline }: { timeline: Timeline }) {
  const { next, planned, reservations, reserved, unplanned } = timeline;
  return (
    <>
      {reservations.length > 0 && (
        <Card title="Reservations" actions={firstOf(reservations, reserved)} flush>
          <Table
            label="Reserved room"
            columns={RESERVATIONS}
            rows={reservations.toSorted(soonestFirst)}
            rowKey={(row) => row.job}
          />
        </Card>
      )}
      <Card title="Planned next" actions={firstOf(next, planned)} flush>
        {next.length > 0 ? (
          <Table label="Planned starts" columns={STARTS} rows={next} rowKey={(row) => row.job} />
        ) : (
          <Empty title="No start is planned" />
        )}
        <Unplanned counts={unplanned} />
      </Card>
    </>
  );
}
