import { useCaller } from "../../api/caller";
import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href, queryChoice, queryValue, setQuery } from "../../shell/location";
import { CommandLine } from "../../ui/command_line";
import { Empty, Loaded } from "../../ui/feedback";
import { Segmented } from "../../ui/fields";
import { NOTHING, number, sentence } from "../../ui/format";
import { Card } from "../../ui/layout";
import { PAGE_SIZE, pageOffset, Pager } from "../../ui/pager";
import { type Column, Table } from "../../ui/table";
import { When } from "../../ui/time";
import { DrainButton } from "../cluster/drain";
import { hardwareOf, NodeState } from "../cluster/node_parts";
import { nodePath } from "../cluster/node_path";
import { Search } from "./searched_list";

type Node = Api["MappedNode"];

const CONDITIONS = [
  { value: "", label: "All" },
  { value: "drained", label: "Drained" },
  { value: "faulty", label: "Faulty" },
] as const;

function noteOn({ fault, drain }: Node) {
  if (!drain) {
    return fault ? sentence(fault) : NOTHING;
  }
  return (
    <>
      {fault && `${sentence(fault)}. `}
      {drain.reason}{" "}
      <span class="muted">
        <When at={drain.at} />
      </span>
    </>
  );
}

const COLUMNS: Column<Node>[] = [
  { title: "Node", cell: ({ name }) => <a href={href(nodePath(name))}>{name}</a> },
  { title: "State", cell: (node) => <NodeState node={node} /> },
  { title: "GPUs", class: "wide-only", cell: hardwareOf },
  {
    title: "Held",
    class: "number wide-only",
    cell: ({ gpus }) => number(gpus.filter((gpu) => gpu.holders.length > 0).length),
  },
  { title: "Note", class: "prose wide-only", cell: noteOn },
];

const ACTIONS: Column<Node> = {
  title: "Actions",
  class: "buttons",
  cell: ({ name, drain }) => <DrainButton name={name} drain={drain} compact />,
};

export function Nodes() {
  const { me } = useCaller();
  const condition = queryChoice("condition", ["", "drained", "faulty"]);
  const query = { condition, search: queryValue("search"), offset: pageOffset(), limit: PAGE_SIZE };
  const answer = useApi<Api["Cluster"]>(withQuery("/cluster", query), { periodMs: 1_000 });
  const toolbar = (
    <>
      <Search label="Find a node" />
      <Segmented
        label="Condition"
        value={condition}
        choices={CONDITIONS}
        onChange={(chosen) => setQuery({ condition: chosen, page: null })}
      />
    </>
  );
  return (
    <Card actions={toolbar} flush>
      <Loaded answer={answer}>
        {({ nodes, totals }) => (
          <>
            {nodes.length > 0 ? (
              <Table
                label="Nodes"
                columns={[...COLUMNS, me.admin && ACTIONS]}
                rows={nodes}
                rowKey={({ name }) => name}
              />
            ) : (
              <Empty title={totals.nodes > 0 ? "No node matches" : "There are no nodes"}>
                {totals.nodes === 0 && <CommandLine command="corq nodes" />}
              </Empty>
            )}
            <Pager total={answer.total ?? 0} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
