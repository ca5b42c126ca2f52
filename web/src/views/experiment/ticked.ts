import { queryValue, setQuery } from "../../shell/location";

/** As many as there are colours to tell curves apart. */
export const MOST_TICKED = 10;

/** The jobs whose curves were asked for. They are kept in the address, across pages and filters. */
export function tickedJobs(): number[] {
  const ids = queryValue("ticked").split(",").map(Number);
  return [...new Set(ids)].filter((id) => Number.isSafeInteger(id) && id > 0).slice(0, MOST_TICKED);
}

export function tick(id: number, isTicked: boolean): void {
  const others = tickedJobs().filter((other) => other !== id);
  setQuery({ ticked: (isTicked ? [...others, id] : others).join() });
}
