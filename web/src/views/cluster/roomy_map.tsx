import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href } from "../../shell/location";
import { Loaded } from "../../ui/feedback";
import { GpuCards } from "./gpu_details";
import { WITH_SAMPLES } from "./live_nodes";
import { NodeJobs } from "./node_jobs";
import { hardwareOf, NodeBadge, NodeGauges, NodeNotices } from "./node_parts";
import { nodePath } from "./node_path";

function JobsInPlaceOfGpus({ name }: { name: string }) {
  const answer = useApi<Api["NodeInDetail"]>(nodePath(name), WITH_SAMPLES);
  return (
    <div class="card">
      <Loaded answer={answer}>{(node) => <NodeJobs node={node.now} />}</Loaded>
    </div>
  );
}

/** For a machine or two, where each GPU has room to tell its whole story. */
export function RoomyMap({ nodes }: { nodes: Api["MappedNode"][] }) {
  return (
    <div class="card-body stack">
      {nodes.map((node) => (
        <div key={node.name} class="stack roomy-node">
          <div class="row">
            <h3 class="wrap">
              <a href={href(nodePath(node.name))}>{node.name}</a>
            </h3>
            <NodeBadge node={node} />
            <span class="muted small nowrap">{hardwareOf(node)}</span>
            <NodeGauges node={node} />
          </div>
          <NodeNotices node={node} />
          {node.gpus.length > 0 ? (
            <GpuCards gpus={node.gpus} />
          ) : (
            <JobsInPlaceOfGpus name={node.name} />
          )}
        </div>
      ))}
    </div>
  );
}
