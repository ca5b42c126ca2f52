import { Badge, StateBadge, TeamName } from "../../ui/badges";
import { duration, moment, number } from "../../ui/format";
import { Fact, Facts } from "../../ui/layout";
import type { Bar, Piece } from "./lanes";
import { barPlace, barTitle, END_BASES } from "./words";

function Standing({ bar }: { bar: Bar }) {
  if (bar.kind === "running" || bar.outcome) {
    return <StateBadge state={bar.outcome ?? "running"} />;
  }
  return <Badge tone={bar.kind === "reserved" ? "violet" : "neutral"}>{bar.kind}</Badge>;
}

function remarkOn(bar: Bar): string | undefined {
  if (bar.job === null) {
    return "Too short or too many to draw apart. Click to zoom in.";
  }
  if (bar.kind === "reserved") {
    return bar.uncertain
      ? "Jobs without a time limit are in its way, so each GPU is kept for it as it comes free."
      : "Later jobs may run here only if they end before this begins.";
  }
  return bar.uncertain ? "Its start rests on guesses about jobs without a time limit." : undefined;
}

/** What a bar's card says. */
export function BarDetails({ node, piece }: { node: string; piece: Piece }) {
  const { bar, start, end } = piece;
  const isPast = bar.kind === "past";
  const remark = remarkOn(bar);
  return (
    <>
      <div class="row">
        <strong class="grow">{barTitle(bar)}</strong>
        <Standing bar={bar} />
      </div>
      <Facts>
        <Fact label="User">{bar.user}</Fact>
        <Fact label="Team">{bar.team && <TeamName name={bar.team} />}</Fact>
        <Fact label="Attempt">{(bar.attempt ?? 1) > 1 && bar.attempt}</Fact>
        <Fact label="Failed">{bar.job === null && bar.failures > 0 && number(bar.failures)}</Fact>
        <Fact label="Place">{`${node}, ${barPlace(bar)}`}</Fact>
        <Fact label={isPast || bar.kind === "running" ? "Started" : "Starts"}>{moment(start)}</Fact>
        <Fact label={isPast ? "Ended" : "Ends"}>
          {bar.end === null ? "Unknown" : moment(end)}
          {bar.end_basis && <div class="muted">{END_BASES[bar.end_basis]}</div>}
        </Fact>
        <Fact label="Length">{bar.end !== null && duration((end - start) / 1000)}</Fact>
      </Facts>
      {remark && <p class="muted">{remark}</p>}
    </>
  );
}
