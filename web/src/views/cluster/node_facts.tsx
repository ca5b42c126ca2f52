import type { Api } from "../../api/types";
import { NOTHING, number, sentence, size } from "../../ui/format";
import { Card, Fact, Facts } from "../../ui/layout";
import { type Column, Table } from "../../ui/table";
import { When } from "../../ui/time";

const CARD_COLUMNS: Column<Api["Node"]["gpus"][number]>[] = [
  { title: "GPU", cell: (gpu) => gpu.index },
  { title: "Model", cell: (gpu) => gpu.model ?? gpu.type },
  { title: "Memory", class: "number", cell: (gpu) => size(gpu.memory) },
  { title: "NUMA node", cell: (gpu) => number(gpu.numa_node) },
  { title: "NVLink to", cell: (gpu) => gpu.links.join(", ") || NOTHING },
  { title: "UUID", class: "mono", cell: (gpu) => gpu.uuid ?? NOTHING },
];

function sharingOn({ slices_per_gpu: slices }: Api["Node"]): string {
  if (slices === null) {
    return "any share of a GPU";
  }
  return slices === 1 ? "whole GPUs only" : `${slices} slices of each GPU`;
}

function lines(texts: string[], look?: string) {
  return (
    texts.length > 0 &&
    texts.map((line) => (
      <div key={line} class={look}>
        {line}
      </div>
    ))
  );
}

export function NodeFacts({ node }: { node: Api["Node"] }) {
  const { agent, cpus_outside, memory_outside } = node;
  const hasGpus = node.gpus.length > 0;
  // Of cards that are only declared, the table would repeat the map.
  const hasHardware = node.gpus.some((gpu) => gpu.uuid ?? gpu.model);
  const labels = Object.entries(node.labels).map(([key, value]) => `${key}=${value}`);
  return (
    <>
      <Card title="Facts">
        <Facts>
          <Fact label="Isolation">{node.isolation}</Fact>
          <Fact label="Memory limits">{node.enforces_memory ? "enforced" : "not enforced"}</Fact>
          <Fact label="Sharing">{hasGpus && sharingOn(node)}</Fact>
          <Fact label="Held by other pods">
            {cpus_outside + memory_outside > 0 &&
              `${number(cpus_outside)} CPUs, ${size(memory_outside)}`}
          </Fact>
          <Fact label="Agent">{agent && `${agent.state} ${agent.version ?? ""}`}</Fact>
          <Fact label="Agent last heard">{agent?.heard_at && <When at={agent.heard_at} />}</Fact>
          <Fact label="Labels">{lines(labels, "mono")}</Fact>
          <Fact label="Notes">{lines(node.notes.map(sentence))}</Fact>
        </Facts>
      </Card>
      {hasHardware && (
        <Card title="Hardware" flush>
          <Table
            label="Cards"
            columns={CARD_COLUMNS}
            rows={node.gpus}
            rowKey={(gpu) => gpu.index}
          />
        </Card>
      )}
    </>
  );
}
