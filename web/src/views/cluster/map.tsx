import type { Api } from "../../api/types";
import { queryValue, setQuery } from "../../shell/location";
import { CommandLine } from "../../ui/command_line";
import { Empty } from "../../ui/feedback";
import { SearchBox, Segmented, Select } from "../../ui/fields";
import { counted, number } from "../../ui/format";
import { Card } from "../../ui/layout";
import { coloring, CONDITION_NAMES } from "./gpus";
import { Legend } from "./legend";
import { NodeGrid, type NodeRange } from "./node_grid";
import { RoomyMap } from "./roomy_map";

const MOST_ROOMY_NODES = 2;

const COLORINGS = [
  { value: "team", label: "Team" },
  { value: "load", label: "Load" },
] as const;

/** As the address has them, and as the route takes them. */
export function mapFilters(): Record<"condition" | "team" | "type" | "search", string> {
  const condition = queryValue("condition");
  return {
    condition: Object.hasOwn(CONDITION_NAMES, condition) ? condition : "",
    team: queryValue("team"),
    type: queryValue("type"),
    search: queryValue("search"),
  };
}

export function clearFilters(): void {
  setQuery({ condition: null, team: null, type: null, search: null });
}

function Controls({ totals, total }: { totals: Api["ClusterTotals"]; total: number }) {
  const filters = mapFilters();
  const types = Object.keys(totals.gpus_by_type);
  const typeChoices = types.map((type) => ({ value: type, label: type }));
  return (
    <>
      {Object.values(filters).some(Boolean) && (
        <>
          <span class="muted small" role="status">
            {number(total)} of {counted(totals.nodes, "node")}
          </span>
          <button class="button quiet compact" onClick={clearFilters}>
            Show all
          </button>
        </>
      )}
      <div class="map-search">
        <SearchBox
          label="Node, job or user"
          value={filters.search}
          onChange={(search) => setQuery({ search })}
        />
      </div>
      {types.length > 1 && (
        <Select
          label="GPU type"
          value={filters.type}
          choices={[{ value: "", label: "All types" }, ...typeChoices]}
          onChange={(type) => setQuery({ type })}
        />
      )}
      {types.length > 0 && (
        <Segmented
          label="Colour by"
          value={coloring()}
          choices={COLORINGS}
          onChange={(color) => setQuery({ color: color === "team" ? null : color })}
        />
      )}
    </>
  );
}

interface MapProps {
  cluster: Api["Cluster"];
  total: number;
  onRange: (range: NodeRange) => void;
}

function Nodes(props: MapProps) {
  const { totals, nodes } = props.cluster;
  if (totals.nodes === 0) {
    return (
      <Empty title="No node has joined yet">
        <CommandLine command="corq doctor" />
      </Empty>
    );
  }
  if (props.total === 0) {
    return <Empty title="Nothing matches these filters" />;
  }
  return totals.nodes <= MOST_ROOMY_NODES ? (
    <RoomyMap nodes={nodes} />
  ) : (
    <NodeGrid key={JSON.stringify(mapFilters())} {...props} />
  );
}

export function ClusterMap(props: MapProps) {
  const { totals } = props.cluster;
  const hasGpus = totals.gpus.total > 0;
  return (
    <Card
      title={hasGpus ? "GPUs" : "Nodes"}
      actions={<Controls totals={totals} total={props.total} />}
      flush
    >
      {hasGpus && <Legend totals={totals} />}
      <Nodes {...props} />
    </Card>
  );
}
