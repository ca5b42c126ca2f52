import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { Loaded, Notice } from "../../ui/feedback";
import { counted, number, size } from "../../ui/format";
import { Card, Page, Tiles } from "../../ui/layout";
import { DrainButton } from "./drain";
import { GpuCards } from "./gpu_details";
import { ShareTile } from "./headlines";
import { ServerWarning, WITH_SAMPLES } from "./live_nodes";
import { NodeFacts } from "./node_facts";
import { NodeHistory } from "./node_history";
import { NodeJobs } from "./node_jobs";
import { hardwareOf, NodeNotices, NodeState } from "./node_parts";
import { nodePath } from "./node_path";

function NodeTiles({ node }: { node: Api["MappedNode"] }) {
  const { gpus, cpu_percent: cpu, memory_bytes: memory } = node;
  const count = (condition: Api["GpuCondition"]) =>
    gpus.filter((gpu) => gpu.conditions.includes(condition)).length;
  return (
    <div class="cluster-tiles">
      <Tiles>
        {gpus.length > 0 && (
          <ShareTile
            label="GPUs held"
            part={count("held")}
            whole={gpus.length}
            note={`${count("free")} free`}
          />
        )}
        <ShareTile
          label="CPUs reserved"
          part={node.cpus_reserved}
          whole={node.cpus}
          note={cpu !== null && `${number(cpu / 100)} in use`}
        />
        <ShareTile
          label="Memory reserved"
          part={node.memory_reserved_bytes}
          whole={node.memory_total_bytes}
          format={size}
          note={memory !== null && `${size(memory)} in use`}
        />
      </Tiles>
    </div>
  );
}

function NodeBody({ node }: { node: Api["NodeInDetail"] }) {
  const { now } = node;
  return (
    <>
      {node.gone && <Notice tone="warn">It has left the cluster, but still has jobs.</Notice>}
      <NodeNotices node={now} />
      <NodeTiles node={now} />
      {now.gpus.length > 0 && (
        <Card title="GPUs">
          <GpuCards gpus={now.gpus} />
        </Card>
      )}
      <Card title="Jobs" flush>
        <NodeJobs node={now} />
      </Card>
      <NodeHistory name={node.name} />
      <NodeFacts node={node} />
    </>
  );
}

export function NodeView({ name }: { name: string }) {
  const answer = useApi<Api["NodeInDetail"]>(nodePath(name), WITH_SAMPLES);
  const now = answer.data?.now;
  return (
    <Page
      title={name}
      badge={now && <NodeState node={now} />}
      subtitle={now && `${hardwareOf(now)} · ${counted(now.job_count, "job")}`}
      actions={now && <DrainButton name={name} drain={now.drain} />}
    >
      <ServerWarning answer={answer} />
      <Loaded answer={answer}>{(node) => <NodeBody node={node} />}</Loaded>
    </Page>
  );
}
