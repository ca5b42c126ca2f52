import { useCaller } from "../../api/caller";
import { change } from "../../api/change";
import type { Api } from "../../api/types";
import { Dialog } from "../../ui/dialog";
import { Checkbox, SelectField, TextField } from "../../ui/fields";
import { durationInput } from "../../ui/format";
import { Group, Switches } from "./field_groups";
import { durationOrNull, groupIn, newName, orNull, switched, switchesFor, useForm } from "./form";
import { useSuperusers } from "./superuser";

const OCCASIONS: readonly Api["Occasion"][] = [
  "start",
  "success",
  "failure",
  "cancel",
  "preemption",
  "loss",
  "timeout",
  "idle",
  "deadline",
];

interface UserDialogProps {
  /** Missing for a new one, who must be none of `others`. */
  user?: Api["User"];
  others?: readonly Api["User"][];
  onClose: () => void;
}

/** Those who are not admins get only their notifications. */
export function UserDialog({ user, others = [], onClose }: UserDialogProps) {
  const { me, teams } = useCaller();
  const isSuperuser = useSuperusers();
  const form = useForm({
    ...switchesFor("notify", OCCASIONS, user?.notify ?? []),
    name: user?.name ?? "",
    email: user?.email ?? "",
    team: user?.team ?? "",
    max_time: durationInput(user?.max_time),
    admin: user?.admin ?? false,
    disabled: user?.disabled ?? false,
  });
  const { values, edited } = form;
  const teamChoices = teams.map(({ name }) => ({ value: name, label: name }));

  function save() {
    const name = user?.name ?? newName(values.name, others);
    const setsNotify = !me.admin || groupIn(edited, "notify").length > 0;
    return change("PATCH", `/users/${encodeURIComponent(name)}`, {
      email: orNull(edited.email),
      team: orNull(edited.team),
      max_time: durationOrNull("max_time", edited.max_time),
      admin: edited.admin,
      disabled: edited.disabled,
      notify: setsNotify ? switched(values, "notify", true) : undefined,
    });
  }

  return (
    <Dialog
      title={user ? `User ${user.name}` : "New user"}
      confirm="Save"
      onConfirm={() => form.submit(save)}
      onClose={onClose}
    >
      <div class="admin-form">
        {!user && <TextField label="Login name" required {...form.bind("name")} />}
        {me.admin && (
          <>
            <TextField label="E-mail address" {...form.bind("email")} />
            <div class="fields pair">
              <SelectField
                label="Default team"
                choices={[{ value: "", label: "none" }, ...teamChoices]}
                {...form.bind("team")}
              />
              <TextField label="Maximum time" placeholder="none" {...form.bind("max_time")} />
            </div>
            {isSuperuser?.(values.name) === false && (
              <div class="admin-checks">
                <Checkbox label="Admin" {...form.bind("admin")} />
                <Checkbox label="Disabled" {...form.bind("disabled")} />
              </div>
            )}
          </>
        )}
        <Group title="Notify on, unless a job says otherwise">
          <Switches form={form} group="notify" choices={OCCASIONS} />
        </Group>
      </div>
    </Dialog>
  );
}
