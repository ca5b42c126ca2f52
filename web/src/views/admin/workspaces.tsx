import { useCaller } from "../../api/caller";
import { change } from "../../api/change";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { Badge } from "../../ui/badges";
import { CommandLine } from "../../ui/command_line";
import { Empty, Loaded } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import type { Column } from "../../ui/table";
import { Destroy, Opener } from "./opener";
import { Search, SearchedList } from "./searched_list";
import { useSuperusers } from "./superuser";
import { STORAGES, WorkspaceDialog } from "./workspace_dialog";

type Workspace = Api["Workspace"];

const COLUMNS: Column<Workspace>[] = [
  {
    title: "Workspace",
    class: "admin-badges",
    cell: (workspace) => (
      <>
        <span>{workspace.name}</span>
        {workspace.read_only && <Badge>read-only</Badge>}
        {workspace.per_user && <Badge>per user</Badge>}
      </>
    ),
  },
  { title: "Storage", class: "wide-only", cell: ({ storage }) => STORAGES[storage].label },
  { title: "Source", class: "mono", cell: ({ source }) => <span title={source}>{source}</span> },
  {
    title: "In containers",
    class: "mono wide-only",
    cell: ({ at }) => <span title={at}>{at}</span>,
  },
  { title: "Teams", cell: ({ teams }) => teams.join(", ") || "everybody" },
];

function Actions({ workspace, mayMount }: { workspace: Workspace; mayMount: boolean }) {
  const subject = `workspace ${workspace.name}`;
  const remove = () => change("DELETE", `/workspaces/${encodeURIComponent(workspace.name)}`);
  return (
    <>
      <Opener label="Edit" subject={subject}>
        {(close) => <WorkspaceDialog workspace={workspace} mayMount={mayMount} onClose={close} />}
      </Opener>
      <Destroy label="Remove" subject={subject} onConfirm={remove}>
        Its files stay, and running jobs keep it. No other job can mount it.
      </Destroy>
    </>
  );
}

export function Workspaces() {
  const { me } = useCaller();
  const answer = useApi<Workspace[]>("/workspaces", { periodMs: 1_000 });
  const mayMount = useSuperusers()?.(me.name) ?? false;
  const actions: Column<Workspace> = {
    title: "Actions",
    class: "buttons",
    cell: (workspace) => <Actions workspace={workspace} mayMount={mayMount} />,
  };
  const toolbar = (
    <>
      <Search label="Find a workspace" />
      {mayMount && (
        <Opener label="New workspace">
          {(close) => <WorkspaceDialog others={answer.data} mayMount onClose={close} />}
        </Opener>
      )}
    </>
  );
  return (
    <Card actions={toolbar} flush>
      <Loaded answer={answer}>
        {(workspaces) =>
          workspaces.length === 0 ? (
            <Empty title="There are no workspaces">
              <p>
                A workspace is a folder that containers may mount. The server's own user makes one.
              </p>
              <CommandLine command="corq workspace set data --host /srv/data --read-only" />
            </Empty>
          ) : (
            <SearchedList
              label="Workspaces"
              rows={workspaces}
              columns={[...COLUMNS, me.admin && actions]}
              rowKey={({ name }) => name}
              wordsOf={({ name, source, teams }) => [name, source, ...teams]}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
