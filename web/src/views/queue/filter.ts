import type { Query } from "../../api/request";
import type { Api } from "../../api/types";
import { queryValue, setQuery } from "../../shell/location";
import { FINISHED_STATES, isFinished, UNFINISHED_STATES } from "./job_actions";

/** The address's parameters that the API takes as they are. */
export const NARROWINGS = [
  "search",
  "user",
  "team",
  "experiment",
  "since",
  "node",
  "project",
] as const;

export type Narrowing = Record<(typeof NARROWINGS)[number], string>;

export const ALL_STATES = [...UNFINISHED_STATES, ...FINISHED_STATES];

export interface Filter {
  /** `unfinished`, `all`, or states with commas between them. */
  scope: string;
  states: readonly Api["State"][];
  narrowing: Narrowing;
}

export function statesIn(scope: string): readonly Api["State"][] {
  if (scope === "unfinished") {
    return UNFINISHED_STATES;
  }
  return ALL_STATES.filter((state) => scope === "all" || scope.split(",").includes(state));
}

export function currentFilter(): Filter {
  const entries = NARROWINGS.map((name) => [name, queryValue(name)]);
  const narrowing = Object.fromEntries(entries) as Narrowing;
  // As for `corq ls`, a period means finished jobs too.
  const usual = narrowing.since ? "all" : "unfinished";
  const scope = statesIn(queryValue("state")).length > 0 ? queryValue("state") : usual;
  return { scope, states: statesIn(scope), narrowing };
}

const SORT_KEYS = [
  "id",
  "name",
  "state",
  "user",
  "team",
  "gpus",
  "priority",
  "submitted",
  "started",
  "run_time",
];

/** The queue is read from its front, and history from its end. */
export function currentSort({ states }: Filter): string {
  const asked = queryValue("sort");
  const usual = states.some(isFinished) ? "-id" : "state";
  return SORT_KEYS.includes(asked.replace(/^-/, "")) ? asked : usual;
}

export function isNarrowed({ narrowing }: Filter): boolean {
  return Object.values(narrowing).some(Boolean);
}

export function apiQuery({ states, narrowing }: Filter): Query {
  return { ...narrowing, state: states.join() };
}

export function changeFilter(changes: Query): void {
  setQuery({ ...changes, page: null });
}

export function clearNarrowing(): void {
  changeFilter(Object.fromEntries(NARROWINGS.map((name) => [name, null])));
}

export function countIn(counts: Api["JobCounts"], states: readonly Api["State"][]): number {
  return states.reduce((sum, state) => sum + counts[state], 0);
}
