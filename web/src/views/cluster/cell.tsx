import type { ComponentChildren, JSX } from "preact";

import { useCaller } from "../../api/caller";
import { type Condition, type Gpu, type Holder, holderColor } from "./gpus";

/** A cell has room for one mark, so the gravest comes first. */
const MARKED: Condition[] = ["faulty", "outside", "idle", "drained"];

export function markOf(gpu: Gpu): Condition | undefined {
  return MARKED.find((condition) => gpu.conditions.includes(condition));
}

interface PartLook {
  class: string;
  style: JSX.CSSProperties;
}

/** Each holder's part of a cell: as wide as its share, in its colour and pattern. */
export function usePartLook(): (gpu: Gpu, holder: Holder) => PartLook {
  const { teams } = useCaller();
  return (gpu, holder) => ({
    class: `gpu-part${holder.borrowed ? " borrowed" : ""}${holder.idle_seconds === null ? "" : " idle"}`,
    style: { width: `${100 * holder.share}%`, "--color": holderColor(teams, gpu, holder) },
  });
}

function Picture({ mark, children }: { mark?: Condition; children?: ComponentChildren }) {
  return (
    <span class="gpu-cell" data-mark={mark} aria-hidden="true">
      {children}
    </span>
  );
}

/** The GPU as the map draws it, without the links. */
export function GpuCell({ gpu }: { gpu: Gpu }) {
  const lookOf = usePartLook();
  return (
    <Picture mark={markOf(gpu)}>
      {gpu.holders.map((holder) => (
        <span key={holder.job} {...lookOf(gpu, holder)} />
      ))}
    </Picture>
  );
}

/** How the map draws a condition, for the legend. */
export function SampleCell({ condition }: { condition: Condition }) {
  const isHeld = condition === "idle" || condition === "borrowed";
  return (
    <Picture mark={condition}>
      {isHeld && <span class={`gpu-part ${condition}`} style={{ width: "100%" }} />}
    </Picture>
  );
}
