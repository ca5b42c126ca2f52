import { useCaller } from "../../api/caller";
import { change } from "../../api/change";
import type { Api } from "../../api/types";
import { Dialog } from "../../ui/dialog";
import { Checkbox, SelectField, TextField } from "../../ui/fields";
import { Group, Switches } from "./field_groups";
import { groupIn, newName, orNull, switched, switchesFor, useForm } from "./form";

type Workspace = Api["Workspace"];
type Storage = Workspace["storage"];

export const STORAGES: Record<Storage, { label: string; source: string; example: string }> = {
  host: { label: "Host folder", source: "Path", example: "/srv/data" },
  nfs: { label: "NFS share", source: "Share", example: "nas:/export/data" },
  claim: { label: "Kubernetes claim", source: "Claim", example: "data" },
};

const STORAGE_CHOICES = Object.entries(STORAGES).map(([value, { label }]) => ({
  value: value as Storage,
  label,
}));

interface WorkspaceDialogProps {
  /** Missing for a new one, which must be none of `others`. */
  workspace?: Workspace;
  others?: readonly Workspace[];
  /** Other admins may only change its teams, and make it read-only. */
  mayMount: boolean;
  onClose: () => void;
}

export function WorkspaceDialog({
  workspace,
  others = [],
  mayMount,
  onClose,
}: WorkspaceDialogProps) {
  const granted = workspace?.teams ?? [];
  const teams = [...new Set([...useCaller().teams.map(({ name }) => name), ...granted])];
  const form = useForm({
    ...switchesFor("team", teams, granted),
    name: workspace?.name ?? "",
    storage: workspace?.storage ?? "host",
    host: "",
    nfs: "",
    claim: "",
    ...(workspace && { [workspace.storage]: workspace.source }),
    at: workspace?.at ?? "",
    read_only: workspace?.read_only ?? false,
    per_user: workspace?.per_user ?? false,
  });
  const { values, edited } = form;
  const { storage } = values;
  const isForAll = switched(values, "team", true).length === 0;

  function teamChanges() {
    if (groupIn(edited, "team").length === 0) {
      return {};
    }
    return isForAll
      ? { add_teams: ["none"] }
      : {
          add_teams: switched(edited, "team", true),
          remove_teams: switched(edited, "team", false),
        };
  }

  function save() {
    const name = workspace?.name ?? newName(values.name, others);
    return change("PATCH", `/workspaces/${encodeURIComponent(name)}`, {
      [storage]: edited.storage ? values[storage] : edited[storage],
      at: orNull(edited.at),
      read_only: edited.read_only,
      per_user: edited.per_user,
      ...teamChanges(),
    });
  }

  return (
    <Dialog
      title={workspace ? `Workspace ${workspace.name}` : "New workspace"}
      confirm="Save"
      onConfirm={() => form.submit(save)}
      onClose={onClose}
    >
      <div class="admin-form">
        {!workspace && <TextField label="Name" required {...form.bind("name")} />}
        {mayMount && (
          <>
            <div class="fields pair">
              <SelectField label="Storage" choices={STORAGE_CHOICES} {...form.bind("storage")} />
              <TextField
                label={STORAGES[storage].source}
                placeholder={STORAGES[storage].example}
                required
                {...form.bind(storage)}
              />
            </div>
            <TextField
              label="In containers, at"
              placeholder={storage === "host" ? "the same path" : `/mnt/${values.name || "NAME"}`}
              {...form.bind("at")}
            />
            <Checkbox label="Each user sees only their own subfolder" {...form.bind("per_user")} />
          </>
        )}
        {(mayMount || !form.first.read_only) && (
          <Checkbox label="Read-only" {...form.bind("read_only")} />
        )}
        <Group title="Teams">
          <Switches form={form} group="team" choices={teams} labelOf={String} />
          <p class="field-note">
            {isForAll ? "With no team chosen, everybody may mount it." : "Only these may mount it."}
          </p>
        </Group>
      </div>
    </Dialog>
  );
}
