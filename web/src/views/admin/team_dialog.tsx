import { Fragment } from "preact";
import { useId } from "preact/hooks";

import { useCaller } from "../../api/caller";
import { change } from "../../api/change";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { Dialog } from "../../ui/dialog";
import { Checkbox, TextField } from "../../ui/fields";
import { Group, Switches } from "./field_groups";
import { type Form, newName, useForm } from "./form";
import { useSuperusers } from "./superuser";
import { AMOUNTS, changesIn, PRIVILEGES, type TeamValues, TIMES, valuesOf } from "./team_changes";

const ANY_TYPE = "any";

const LABELS = {
  quota: "Quota",
  user_limit: "Limit per user",
  approve_above: "Approval above",
  max_time: "Maximum time",
  max_grace: "Maximum grace",
  min_run_time: "Minimum run time",
  idle_warn: "Warn of idle GPUs after",
  idle_stop: "Stop for idle GPUs after",
};

function Amounts({ form, team }: { form: Form<TeamValues>; team?: Api["Team"] }) {
  const cluster = useApi<Api["Cluster"]>("/cluster?limit=1", { on: [] }).data;
  const listed = [cluster?.totals.gpus_by_type, ...AMOUNTS.map((key) => team?.[key])];
  const types = new Set(listed.flatMap((byType) => Object.keys(byType ?? {})));
  types.delete(ANY_TYPE);
  const rows = [...types, ANY_TYPE];
  const noteId = useId();
  const complaint = rows
    .flatMap((type) => AMOUNTS.map((key) => form.bind(`${key}.${type}`).error))
    .find(Boolean);

  function amount(key: (typeof AMOUNTS)[number], type: string) {
    if (key === "quota" && type === ANY_TYPE) {
      return <span key={key} />;
    }
    const { value, onChange, error } = form.bind(`${key}.${type}`);
    return (
      <input
        key={key}
        inputMode="decimal"
        aria-label={`${LABELS[key]}, ${type === ANY_TYPE ? "all types" : type}`}
        aria-invalid={error !== undefined}
        aria-describedby={error && noteId}
        placeholder={key === "quota" ? "0" : "none"}
        value={typeof value === "string" ? value : ""}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    );
  }

  return (
    <div class="admin-amounts">
      <span />
      {AMOUNTS.map((key) => (
        <b key={key}>{LABELS[key]}</b>
      ))}
      {rows.map((type) => (
        <Fragment key={type}>
          <span>{type === ANY_TYPE ? "All types" : type}</span>
          {AMOUNTS.map((key) => amount(key, type))}
        </Fragment>
      ))}
      {complaint && (
        <div id={noteId} class="field-note error">
          {complaint}
        </div>
      )}
    </div>
  );
}

export function TeamDialog({ team, onClose }: { team?: Api["Team"]; onClose: () => void }) {
  const { me, teams } = useCaller();
  const form = useForm(valuesOf(team));
  const mayGrantAll = useSuperusers()?.(me.name);
  const privileges = PRIVILEGES.filter(
    (name) => name !== "privileged" || mayGrantAll || team?.privileges.includes(name),
  );

  function save() {
    const name = team?.name ?? newName(form.values.name, teams);
    return change("PATCH", `/teams/${encodeURIComponent(name)}`, changesIn(form));
  }

  return (
    <Dialog
      title={team ? `Team ${team.name}` : "New team"}
      confirm="Save"
      onConfirm={() => form.submit(save)}
      onClose={onClose}
    >
      <div class="admin-form">
        {!team && <TextField label="Name" required {...form.bind("name")} />}
        <Group title="People">
          <TextField
            label="Members"
            hint="Login names, with commas between them."
            {...form.bind("members")}
          />
          <div class="fields pair">
            <TextField
              label="Unix groups"
              hint="Their users are members."
              {...form.bind("groups")}
            />
            <TextField
              label="Team admins"
              hint="They see all its usage."
              {...form.bind("admins")}
            />
          </div>
        </Group>
        <Group title="GPUs">
          <Amounts form={form} team={team} />
          <Checkbox label="Preemptible jobs may borrow beyond the quota" {...form.bind("borrow")} />
        </Group>
        <Group title="Times, such as 30m or 2d">
          <div class="fields">
            {TIMES.map((key) => (
              <TextField key={key} label={LABELS[key]} placeholder="none" {...form.bind(key)} />
            ))}
          </div>
        </Group>
        <Group title="Containers may ask for">
          <Switches form={form} group="allow" choices={privileges} />
        </Group>
      </div>
    </Dialog>
  );
}
