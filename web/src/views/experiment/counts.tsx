import type { Api } from "../../api/types";
import { number } from "../../ui/format";
import { Meter } from "../../ui/meter";

/** An experiment, or one of its stages. */
export type Counted = Pick<Api["Experiment"], "jobs" | "counts" | "needless">;

/** In the order of a bar that fills from the left. */
export const STATE_COLORS = {
  succeeded: "var(--series-1)",
  needless: "color-mix(in srgb, var(--series-1) 40%, var(--line))",
  failed: "var(--bad)",
  error: "var(--series-4)",
  cancelled: "var(--series-9)",
  stopping: "var(--series-2)",
  running: "var(--series-0)",
  starting: "var(--series-5)",
  paused: "var(--series-8)",
  unapproved: "var(--series-3)",
  queued: "var(--line-strong)",
};

export function countOf({ counts }: Counted, states: readonly Api["State"][]): number {
  return states.reduce((sum, state) => sum + (counts[state] ?? 0), 0);
}

export function workersOf(counted: Counted): number {
  return countOf(counted, ["starting", "running", "stopping"]);
}

/** The states that have jobs, with the needless ones apart from the other cancelled ones. */
export function partsOf({ counts, needless }: Counted) {
  const apart: Counted["counts"] = {
    ...counts,
    needless,
    cancelled: (counts.cancelled ?? 0) - needless,
  };
  return Object.entries(STATE_COLORS)
    .map(([word, color]) => ({ word, color, value: apart[word] ?? 0 }))
    .filter(({ value }) => value > 0);
}

/** `3 succeeded, 1 running`. */
export function describeCounts(counted: Counted): string {
  return partsOf(counted)
    .map(({ word, value }) => `${number(value)} ${word}`)
    .join(", ");
}

/** What is queued is the empty part of the bar. */
export function CountsBar({ of }: { of: Counted }) {
  const parts = partsOf(of).filter(({ word }) => word !== "queued");
  return <Meter label={describeCounts(of)} total={of.jobs} parts={parts} />;
}
