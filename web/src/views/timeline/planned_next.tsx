import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { Badge, TeamName } from "../../ui/badges";
import { Empty } from "../../ui/feedback";
import { counted, duration, NOTHING, number } from "../../ui/format";
import { Card } from "../../ui/layout";
import { type Column, Table } from "../../ui/table";
import { now, When } from "../../ui/time";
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

const PLACE: Column<Start | Reservation> = {
  title: "Place",
  cell: (row) => placesText(row.places),
};

function Due({ at }: { at: string }) {
  return Date.parse(at) - now() < 1000 ? <>any moment</> : <When at={at} />;
}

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
  PLACE,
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

const RESERVATIONS: Column<Reservation>[] = [
  ...WHO,
  { title: "Held", cell: ({ start }) => (start ? <Due at={start} /> : "as it comes free") },
  PLACE,
];

function Unplanned({ counts }: { counts: Timeline["unplanned"] }) {
  const causes = (Object.keys(CAUSES) as (keyof typeof CAUSES)[]).filter((why) => counts[why] > 0);
  const total = causes.reduce((sum, why) => sum + counts[why], 0);
  if (total === 0) {
    return null;
  }
  return (
    <p class="unplanned muted small">
      No place is planned for <a href={href("/jobs")}>{counted(total, "waiting job")}</a>:{" "}
      {causes.map((why) => `${number(counts[why])} ${CAUSES[why]}`).join("; ")}.
    </p>
  );
}

/** The plan in words, on all nodes: for a phone and a screen reader, too. */
export function PlannedNext({ timeline }: { timeline: Timeline }) {
  const { next, planned, reservations, unplanned } = timeline;
  const more = planned > next.length && (
    <span class="muted small">
      The first {next.length} of {number(planned)}
    </span>
  );
  return (
    <>
      <Card title="Planned next" actions={more} flush>
        {next.length > 0 ? (
          <Table label="Planned starts" columns={STARTS} rows={next} rowKey={(row) => row.job} />
        ) : (
          <Empty title="No start is planned" />
        )}
        <Unplanned counts={unplanned} />
      </Card>
      {reservations.length > 0 && (
        <Card title="Reservations" flush>
          <Table
            label="Reserved places"
            columns={RESERVATIONS}
            rows={reservations}
            rowKey={(row) => row.job}
          />
        </Card>
      )}
    </>
  );
}
