import type { Api } from "../../api/types";
import { TeamName } from "../../ui/badges";

const LOOKS = [
  { label: "Ended", look: "past" },
  { label: "Failed", look: "past", mark: "failed" },
  { label: "Preempted", look: "past", mark: "preempted" },
  { label: "Running, to its expected end", look: "running" },
  { label: "Planned", look: "planned" },
  { label: "Reserved", look: "reserved" },
  { label: "Drained", look: "drain" },
];

export function Legend({ nodes }: { nodes: Api["TimelineNode"][] }) {
  const teams = new Set(nodes.flatMap((node) => node.bars.flatMap((bar) => bar.team ?? [])));
  return (
    <ul class="gantt-legend" aria-label="Legend">
      {LOOKS.map(({ label, look, mark }) => (
        <li key={label} class="muted">
          <span class={`sample ${look}`} data-mark={mark} />
          {label}
        </li>
      ))}
      {[...teams].sort().map((team) => (
        <li key={`team ${team}`} class="clip">
          <TeamName name={team} />
        </li>
      ))}
    </ul>
  );
}
