import "./cells.css";
import "./cluster.css";

import { useState } from "preact/hooks";

import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { Loaded } from "../../ui/feedback";
import { counted, number } from "../../ui/format";
import { Page } from "../../ui/layout";
import { Headlines } from "./headlines";
import { ServerWarning, WITH_SAMPLES } from "./live_nodes";
import { clearFilters, ClusterMap, mapFilters } from "./map";
import { FIRST_NODES } from "./node_grid";
import { Quotas } from "./quotas";
import { Waiting } from "./waiting";

/** `12 nodes, 1 down · 64 × a100 · 32 × h100`. */
function summaryOf({ nodes, nodes_down, nodes_drained, gpus_by_type }: Api["ClusterTotals"]) {
  const states = [
    counted(nodes, "node"),
    nodes_down > 0 && `${number(nodes_down)} down`,
    nodes_drained > 0 && `${number(nodes_drained)} drained`,
  ];
  const types = Object.entries(gpus_by_type).map(
    ([type, gpus]) => `${number(gpus.total)} × ${type}`,
  );
  return [states.filter(Boolean).join(", "), ...types].join(" · ");
}

export function ClusterView() {
  const [range, setRange] = useState(FIRST_NODES);
  const path = withQuery("/cluster", { ...mapFilters(), ...range });
  const answer = useApi<Api["Cluster"]>(path, WITH_SAMPLES);
  const totals = answer.data?.totals;
  const [someType] = Object.keys(totals?.gpus_by_type ?? {});
  const wayOut = answer.error?.status === 400 && (
    <button class="button" onClick={clearFilters}>
      Show all
    </button>
  );
  return (
    <Page title="Cluster" subtitle={totals && summaryOf(totals)} actions={wayOut}>
      <ServerWarning answer={answer} />
      <Loaded answer={answer}>
        {(cluster) => (
          <>
            <Headlines totals={cluster.totals} />
            <ClusterMap cluster={cluster} total={answer.total ?? 0} onRange={setRange} />
            <div class="columns">
              {someType !== undefined && <Quotas type={someType} />}
              <Waiting />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
