import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { Badge } from "../../ui/badges";
import { counted, moment } from "../../ui/format";
import { nodePath } from "../cluster/node_path";
import { BarView, type Scene } from "./bar";
import type { NodeLayout, Piece } from "./lanes";
import { fractionOf } from "./range";

type Node = Api["TimelineNode"];

function NodeHead({ node, hidden, now }: { node: Node; hidden: number; now: number }) {
  const { name, gpus, drain, fault } = node;
  const types = [...new Set(gpus.map((gpu) => gpu.type))];
  return (
    <div class="node-head">
      <a class="clip" href={href(nodePath(name))}>
        {name}
      </a>
      <span class="muted clip">{types.join(", ")}</span>
      {drain && (
        <Badge tone="warn">
          <span class="clip">
            {Date.parse(drain.at) > now ? `drains at ${moment(drain.at)}` : "drained"}
            {drain.reason && `: ${drain.reason}`}
          </span>
        </Badge>
      )}
      {fault && (
        <Badge tone="bad">
          <span class="clip">{fault}</span>
        </Badge>
      )}
      {hidden > 0 && (
        <span class="muted clip">{counted(hidden, "more run")} without room here</span>
      )}
    </div>
  );
}

function liesUnderItsPlan(reserved: Piece, pieces: Piece[]): boolean {
  return pieces.some(
    (other) =>
      other.bar.kind === "planned" &&
      other.bar.job === reserved.bar.job &&
      other.start < reserved.end &&
      other.end > reserved.start,
  );
}

export function NodeLanes({
  node,
  layout,
  scene,
}: {
  node: Node;
  layout: NodeLayout;
  scene: Scene;
}) {
  const { lanes, pieces, hidden } = layout;
  const drainedFrom = node.drain ? fractionOf(Date.parse(node.drain.at), scene.range) : 1;
  return (
    <div role="group" aria-label={node.name}>
      <NodeHead node={node} hidden={hidden} now={scene.now} />
      <div class="lanes">
        {lanes.map(({ label, note, height }) => (
          <div key={label} class="lane" style={{ height: `${height * scene.laneHeight}px` }}>
            <span class={note ? "toned" : "muted"} data-tone="bad" title={note}>
              {label}
              {note && "!"}
              {note && <span class="visually-hidden">{note}</span>}
            </span>
          </div>
        ))}
        <div class="plot">
          {drainedFrom < 1 && <div class="drain" style={{ left: `${100 * drainedFrom}%` }} />}
          {pieces.map((piece) => (
            <BarView
              key={piece.key}
              node={node.name}
              piece={piece}
              scene={scene}
              isCovered={piece.bar.kind === "reserved" && liesUnderItsPlan(piece, pieces)}
            />
          ))}
        </div>
      </div>
    </div>
  );
}
