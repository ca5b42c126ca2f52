import type { Api } from "../api/types";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad" | "violet";

const SERIES_COLORS = 10;

export const STATE_TONES: Record<Api["State"], Tone> = {
  unapproved: "violet",
  queued: "warn",
  paused: "neutral",
  starting: "accent",
  running: "accent",
  stopping: "warn",
  succeeded: "good",
  failed: "bad",
  error: "bad",
  cancelled: "neutral",
};

export function seriesColor(index: number): string {
  return `var(--series-${index % SERIES_COLORS})`;
}

/** The same in every view. Where there are no teams, all jobs have the first colour. */
export function teamColor(teams: readonly { name: string }[], name: string | null): string {
  const index = teams.findIndex((team) => team.name === name);
  return seriesColor(index < 0 && teams.length > 0 ? SERIES_COLORS - 1 : Math.max(index, 0));
}
