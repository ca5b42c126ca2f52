import type { Api } from "../../api/types";
import { Badge } from "../../ui/badges";
import { Notice } from "../../ui/feedback";
import { number, sentence } from "../../ui/format";
import { now, When } from "../../ui/time";
import { Gauge } from "./gauge";
import { sizeOutOf } from "./gpus";

interface Props {
  node: Api["MappedNode"];
}

/** `8 × a100`. */
export function hardwareOf({ gpus }: Api["MappedNode"]): string {
  const types = [...new Set(gpus.map((gpu) => gpu.type))];
  const counts = types.map((type) => `${gpus.filter((gpu) => gpu.type === type).length} × ${type}`);
  return counts.join(", ") || "no GPU";
}

/** Nothing for a node that is in service, and stays so. */
export function NodeBadge({ node }: Props) {
  if (node.state === "down") {
    return <Badge tone="bad">down</Badge>;
  }
  return (
    node.drain && (
      <Badge tone="warn">{node.state === "drained" ? "drained" : "drain planned"}</Badge>
    )
  );
}

export function NodeState({ node }: Props) {
  const isReady = node.state === "ready" && !node.drain;
  return isReady ? <Badge tone="good">ready</Badge> : <NodeBadge node={node} />;
}

export function NodeNotices({ node: { fault, drain } }: Props) {
  return (
    <>
      {fault && <Notice tone="bad">No job can start here. {sentence(fault)}</Notice>}
      {drain && (
        <Notice tone="warn">
          {Date.parse(drain.at) > now() ? "To be drained" : "Drained"} <When at={drain.at} />
          {drain.reason && `: ${drain.reason}`}
        </Notice>
      )}
    </>
  );
}

/** What jobs have reserved, which is what decides whether another fits. */
export function NodeGauges({ node }: Props) {
  const { cpus, cpus_reserved, memory_total_bytes: memory, memory_reserved_bytes } = node;
  return (
    <div class="map-gauges node-gauges">
      <Gauge
        label="CPUs"
        value={cpus_reserved}
        total={cpus}
        figure={`${number(cpus_reserved)} / ${number(cpus)}`}
      />
      <Gauge
        label="Memory"
        value={memory_reserved_bytes}
        total={memory}
        figure={sizeOutOf(memory_reserved_bytes, memory)}
      />
    </div>
  );
}
