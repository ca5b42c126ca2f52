import type { ComponentChildren } from "preact";

import { useCaller } from "../api/caller";
import type { Api } from "../api/types";
import { STATE_TONES, teamColor, type Tone } from "./colors";
import { NOTHING } from "./format";

const OTHER_STATE_TONES: Record<string, Tone> = {
  lost: "bad",
  preempted: "warn",
  restarting: "warn",
};

export function Badge({
  tone = "neutral",
  children,
}: {
  tone?: Tone;
  children: ComponentChildren;
}) {
  return (
    <span class="badge" data-tone={tone}>
      {children}
    </span>
  );
}

/** The state of a job, an experiment or a replica, or an attempt's outcome. */
export function StateBadge({ state }: { state: Api["State"] | Api["Replica"]["state"] }) {
  const tone = { ...OTHER_STATE_TONES, ...STATE_TONES }[state as Api["State"]] ?? "neutral";
  return (
    <span class="badge state" data-tone={tone}>
      {state}
    </span>
  );
}

export function Swatch({ color }: { color: string }) {
  return <span class="swatch" style={{ background: color }} />;
}

export function TeamName({ name }: { name: string | null }) {
  const { teams } = useCaller();
  if (!name) {
    return <>{NOTHING}</>;
  }
  return (
    <span class="nowrap">
      <Swatch color={teamColor(teams, name)} />
      {name}
    </span>
  );
}
