import { useLayoutEffect, useState } from "preact/hooks";

import type { Api } from "../../api/types";
import { counted } from "../../ui/format";
import { HoverCard } from "../../ui/hover_card";
import { type Cursor, idOf, stopsOf } from "./cursor";
import { GpuDetails } from "./gpu_details";
import { hardwareOf, NodeGauges, NodeNotices } from "./node_parts";

/** The details of what the pointer or the keyboard is on. Screen readers have the cells' labels. */
export function Tooltip({ node, at }: { node: Api["MappedNode"]; at: Cursor }) {
  // The cell may be drawn only together with this.
  const [anchor, setAnchor] = useState<Element | null>(null);
  useLayoutEffect(() => setAnchor(document.getElementById(idOf(at))), [node, at]);

  const gpu = stopsOf(node)[at.stop]?.gpu;
  return (
    anchor && (
      <HoverCard hover={{ value: at, anchor }}>
        <div class="muted">
          {node.name} · {hardwareOf(node)} · {counted(node.job_count, "job")}
        </div>
        <div class="map-tip" inert>
          {gpu ? <GpuDetails gpu={gpu} /> : <NodeGauges node={node} />}
          <NodeNotices node={node} />
        </div>
      </HoverCard>
    )
  );
}
