import type { ComponentChildren } from "preact";

import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { queryValue, setQuery } from "../../shell/location";
import { Swatch } from "../../ui/badges";
import { teamColor } from "../../ui/colors";
import { number } from "../../ui/format";
import { SampleCell } from "./cell";
import { coloring, type Condition, CONDITION_NAMES, loadColor } from "./gpus";

const SHOWN: Condition[] = ["free", "idle", "borrowed", "outside", "faulty", "drained"];

/** Beyond as many as there are colours, only the teams that hold the most are listed. */
const MOST_TEAMS = 10;

interface KeyProps {
  filter: "team" | "condition";
  value: string;
  count: number;
  children: ComponentChildren;
}

function Key({ filter, value, count, children }: KeyProps) {
  const isChosen = queryValue(filter) === value;
  return (
    <button
      class="button quiet compact"
      aria-pressed={isChosen}
      onClick={() => setQuery({ [filter]: isChosen ? null : value })}
    >
      {children} <strong>{number(count)}</strong>
    </button>
  );
}

function TeamKeys({ held }: { held: Api["ClusterTotals"]["gpus_by_team"] }) {
  const { teams } = useCaller();
  const counts = new Map(Object.entries(held));
  const countOf = (team: Api["Team"]) => counts.get(team.name) ?? 0;
  const largest = teams.toSorted((a, b) => countOf(b) - countOf(a)).slice(0, MOST_TEAMS);
  return (
    <>
      {teams
        .filter((team) => largest.includes(team) || team.name === queryValue("team"))
        .map((team) => (
          <Key key={team.name} filter="team" value={team.name} count={countOf(team)}>
            <Swatch color={teamColor(teams, team.name)} />
            <span class="clip">{team.name}</span>
          </Key>
        ))}
    </>
  );
}

function LoadScale() {
  const background = `linear-gradient(90deg, ${loadColor(0)}, ${loadColor(100)})`;
  return (
    <span class="load-scale">
      0% <span class="meter" style={{ background }} /> 100%
      <Swatch color={loadColor(null)} /> not measured
    </span>
  );
}

/** Explains the map's colours and marks, counts them, and filters by them. */
export function Legend({ totals }: { totals: Api["ClusterTotals"] }) {
  return (
    <div class="map-legend" role="group" aria-label="Legend and filters">
      <div>
        {coloring() === "load" && <LoadScale />}
        {(coloring() === "team" || queryValue("team")) && <TeamKeys held={totals.gpus_by_team} />}
      </div>
      <div>
        {SHOWN.map((condition) => (
          <Key key={condition} filter="condition" value={condition} count={totals.gpus[condition]}>
            <SampleCell condition={condition} />
            {CONDITION_NAMES[condition]}
          </Key>
        ))}
      </div>
    </div>
  );
}
