import { useLayoutEffect, useRef } from "preact/hooks";

import type { Api } from "../../api/types";
import { counted } from "../../ui/format";
import { type Cursor, idOf, stopsOf } from "./cursor";
import { GpuDetails } from "./gpu_details";
import { hardwareOf, NodeGauges, NodeNotices } from "./node_parts";

const MARGIN = 8;

/** Under its anchor, or above where the window ends. */
function place(tip: HTMLElement, anchor: HTMLElement | null): void {
  tip.hidden = anchor === null;
  if (anchor === null || tip.parentElement === null) {
    return;
  }
  const frame = tip.parentElement.getBoundingClientRect();
  const { left, top, bottom } = anchor.getBoundingClientRect();
  const fitsBelow = bottom + MARGIN + tip.offsetHeight < innerHeight;
  const y = fitsBelow ? bottom + MARGIN : top - MARGIN - tip.offsetHeight;
  const x = Math.min(left, frame.right - MARGIN - tip.offsetWidth);
  tip.style.top = `${y - frame.top}px`;
  tip.style.left = `${Math.max(x - frame.left, 0)}px`;
}

/** The details of what the pointer or the keyboard is on. Screen readers have the cells' labels. */
export function Tooltip({ node, at }: { node: Api["MappedNode"]; at: Cursor }) {
  const tip = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (tip.current) {
      place(tip.current, document.getElementById(idOf(at)));
    }
  });
  const gpu = stopsOf(node)[at.stop]?.gpu;
  return (
    <div ref={tip} class="map-tip" inert>
      <div class="muted small wrap">
        {node.name} · {hardwareOf(node)} · {counted(node.job_count, "job")}
      </div>
      {gpu ? <GpuDetails gpu={gpu} /> : <NodeGauges node={node} />}
      <NodeNotices node={node} />
    </div>
  );
}
