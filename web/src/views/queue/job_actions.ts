import type { Caller } from "../../api/caller";
import type { Api } from "../../api/types";
import { text } from "../../ui/format";
import type { IconName } from "../../ui/icon";

/** In the order of their buttons. But for `priority`, each is the last word of its route. */
export const JOB_ACTIONS = ["approve", "resume", "retry", "pause", "priority", "cancel"] as const;
export type JobAction = (typeof JOB_ACTIONS)[number];

interface ActionWords {
  label: string;
  /** Completes "3 jobs were …". */
  done: string;
  icon: IconName;
}

export const ACTIONS: Record<JobAction, ActionWords> = {
  approve: { label: "Approve", done: "approved", icon: "check" },
  resume: { label: "Resume", done: "resumed", icon: "play" },
  retry: { label: "Retry", done: "queued again", icon: "retry" },
  pause: { label: "Pause", done: "paused", icon: "pause" },
  priority: { label: "Set priority", done: "reprioritised", icon: "sliders" },
  cancel: { label: "Cancel", done: "cancelled", icon: "close" },
};

/** What the user must be told before `restart` is sent. */
export const RESTART_WARNING =
  "Pausing a running job stops its processes and frees its GPUs. When it is resumed it starts " +
  "over, and keeps only what it has saved itself.";

type State = Api["State"];

const WAITING: readonly State[] = ["unapproved", "queued"];
const ACTIVE: readonly State[] = ["starting", "running", "stopping"];
export const UNFINISHED_STATES: readonly State[] = [...WAITING, "paused", ...ACTIVE];
export const FINISHED_STATES: readonly State[] = ["succeeded", "failed", "error", "cancelled"];

export const isWaiting = (state: State) => WAITING.includes(state);
export const isActive = (state: State) => ACTIVE.includes(state);
export const isFinished = (state: State) => FINISHED_STATES.includes(state);

const STATES_FOR: Record<JobAction, readonly State[]> = {
  approve: ["unapproved"],
  resume: ["paused"],
  retry: FINISHED_STATES,
  pause: [...WAITING, ...ACTIVE],
  priority: UNFINISHED_STATES,
  cancel: UNFINISHED_STATES,
};

/** Without a message, a job that is stopping counts as one that may still be paused. */
export type Actionable = Pick<Api["ListedJob"], "state" | "user" | "team"> &
  Partial<Pick<Api["ListedJob"], "message">>;

function stateAllows(action: JobAction, { state, message }: Actionable): boolean {
  // Only its message tells where a job that is stopping is headed.
  const goal = state === "stopping" ? /^being (paused|cancelled)/.exec(text(message))?.[1] : null;
  if (goal && (action === "pause" || action === "resume")) {
    return action === "resume" && goal === "paused";
  }
  return STATES_FOR[action].includes(state);
}

export function mayQueueIn(team: string | null, { me, teams }: Caller): boolean {
  return me.admin || teams.length === 0 || (team !== null && me.teams.includes(team));
}

function callerMay(action: JobAction, job: Actionable, caller: Caller): boolean {
  if (action === "approve") {
    return caller.me.admin;
  }
  // A retry gives a job that is older than the teams its owner's team.
  const queuesIt = action === "resume" || (action === "retry" && job.team !== null);
  return caller.mayManage(job.user) && (!queuesIt || mayQueueIn(job.team, caller));
}

/** What the server would let this caller do to the job as it stands. */
export function actionsFor(job: Actionable, caller: Caller): JobAction[] {
  return JOB_ACTIONS.filter((action) => stateAllows(action, job) && callerMay(action, job, caller));
}

/** Whether pausing the job ends its attempt, and so needs `restart`. */
export function needsRestart({ state }: Pick<Actionable, "state">): boolean {
  return isActive(state);
}
