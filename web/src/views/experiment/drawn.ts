import type { Api } from "../../api/types";
import { queryValue, setQuery } from "../../shell/location";
import { valueIn } from "./values";

/** As many as there are colours to tell curves apart. */
export const MOST_TICKED = 10;
const UNTICKED_CURVES = 6;

/** The jobs whose curves were asked for. They are kept in the address, across pages and filters. */
export function tickedJobs(): number[] {
  const ids = queryValue("ticked").split(",").map(Number);
  return [...new Set(ids)].filter((id) => Number.isSafeInteger(id) && id > 0).slice(0, MOST_TICKED);
}

export function tick(id: number, isTicked: boolean): void {
  const others = tickedJobs().filter((other) => other !== id);
  setQuery({ ticked: (isTicked ? [...others, id] : others).join() });
}

/** One value's curves are drawn, for the ticked jobs or else the table's first that have it. */
export function drawnCurves({ results, trials }: Api["Trials"]): { name: string; jobs: number[] } {
  const name = queryValue("curve") || (results[0] ?? "");
  const ticked = tickedJobs();
  const first = trials
    .filter((trial) => valueIn(trial.results, name) !== undefined)
    .slice(0, UNTICKED_CURVES)
    .map(({ id }) => id);
  // By id, so that a job keeps its colour when it overtakes another.
  return { name, jobs: ticked.length > 0 ? ticked : first.sort((a, b) => a - b) };
}
