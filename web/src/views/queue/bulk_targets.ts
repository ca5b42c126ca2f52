import type { Caller } from "../../api/caller";
import { getJson, withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { apiQuery, type Filter } from "./filter";
import { actionsFor, isActive, type JobAction } from "./job_actions";

/** The jobs that an action will touch. They are fixed before the user confirms. */
export interface Targets {
  action: JobAction;
  idle: number[];
  /** Those that hold resources. */
  active: number[];
  /** How many of the picked jobs it does not apply to. */
  leftOut: number;
}

export function targetsAmong(
  jobs: readonly Api["ListedJob"][],
  action: JobAction,
  caller: Caller,
): Targets {
  const fitting = jobs.filter((job) => actionsFor(job, caller).includes(action));
  const idsWhere = (wantsActive: boolean) =>
    fitting
      .filter((job) => isActive(job.state) === wantsActive)
      .map((job) => job.id)
      .sort((one, other) => one - other);
  const leftOut = jobs.length - fitting.length;
  return { action, idle: idsWhere(false), active: idsWhere(true), leftOut };
}

/** The part of a filter whose jobs the caller may change, if there is one. */
export function manageablePart(filter: Filter, { me }: Caller): Filter | undefined {
  if (me.admin) {
    return filter;
  }
  const isOthers = filter.narrowing.user !== "" && filter.narrowing.user !== me.name;
  return isOthers ? undefined : { ...filter, narrowing: { ...filter.narrowing, user: me.name } };
}

/** Those of a filter's states in which the action applies to a job of the caller's own. */
export function statesFor(action: JobAction, filter: Filter, caller: Caller): Api["State"][] {
  const team = filter.narrowing.team || (caller.me.teams[0] ?? null);
  return filter.states.filter((state) =>
    actionsFor({ state, user: caller.me.name, team }, caller).includes(action),
  );
}

/** `total` is how many jobs the user has picked with the filter. */
export async function targetsMatching(
  filter: Filter,
  total: number,
  action: JobAction,
  caller: Caller,
): Promise<Targets> {
  const states = statesFor(action, filter, caller);
  const ids = await getJson<Api["JobIds"]>(withQuery("/jobs/ids", apiQuery({ ...filter, states })));
  // Oldest first, so that a job is retried before those that wait for it.
  const idsWhere = (wantsActive: boolean) =>
    states
      .filter((state) => isActive(state) === wantsActive)
      .flatMap((state) => ids[state])
      .sort((one, other) => one - other);
  const [idle, active] = [idsWhere(false), idsWhere(true)];
  return { action, idle, active, leftOut: Math.max(total - idle.length - active.length, 0) };
}
