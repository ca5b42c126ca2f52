import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { counted } from "../../ui/format";
import { Icon } from "../../ui/icon";
import { markOf, usePartLook } from "./cell";
import { idOf, stopsOf } from "./cursor";
import { describe, type Gpu } from "./gpus";
import { hardwareOf, NodeBadge, NodeGauges } from "./node_parts";
import { nodePath } from "./node_path";

interface NodeTileProps {
  node: Api["MappedNode"];
  /** Its number among all that match. */
  index: number;
  /** Which of its stops has the keyboard's cursor. */
  activeStop?: number;
  isCompact: boolean;
}

export function NodeTile({ node, index, activeStop, isCompact }: NodeTileProps) {
  const lookOf = usePartLook();
  const page = href(nodePath(node.name));
  const stops = stopsOf(node);
  const linkAt = (stop: number) => ({
    id: idOf({ node: index, stop }),
    tabIndex: -1,
    "data-active": stop === activeStop || undefined,
  });
  const partsOf = (gpu: Gpu) =>
    stops.map(
      ({ gpu: on, holder }, stop) =>
        on === gpu && (
          <a
            key={stop}
            href={holder ? href(`/jobs/${holder.job}`) : page}
            aria-label={describe(node.name, gpu, holder)}
            {...(holder ? lookOf(gpu, holder) : { class: "vacant" })}
            {...linkAt(stop)}
          />
        ),
    );

  return (
    <div class="node-tile" role="row" aria-rowindex={index + 1} data-state={node.state}>
      <div class="node-name" role="rowheader">
        <a class="clip" href={page} {...linkAt(0)}>
          {node.name}
        </a>
        {isCompact ? (
          (node.drain ?? node.fault) && <Icon name="alert" />
        ) : (
          <NodeBadge node={node} />
        )}
        {!isCompact && <span class="muted clip">{hardwareOf(node)}</span>}
      </div>
      <div class="gpu-cells">
        {node.gpus.map((gpu) => (
          <span
            key={gpu.index}
            class={gpu.matches ? "gpu-cell" : "gpu-cell faded"}
            role="gridcell"
            data-mark={markOf(gpu)}
          >
            {partsOf(gpu)}
          </span>
        ))}
        {node.gpus.length === 0 && (
          <span class="muted" role="gridcell">
            {counted(node.job_count, "job")}
          </span>
        )}
      </div>
      {!isCompact && (
        <div role="gridcell">
          <NodeGauges node={node} />
        </div>
      )}
    </div>
  );
}
