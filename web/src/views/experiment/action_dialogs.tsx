import { useState } from "preact/hooks";

import { change } from "../../api/change";
import type { Api } from "../../api/types";
import { Dialog } from "../../ui/dialog";
import { Checkbox, TextField } from "../../ui/fields";
import { counted, durationInput } from "../../ui/format";
import { toast } from "../../ui/toasts";
import { CancelDialog } from "../job/action_parts";
import { ACTIONS, type JobAction, RESTART_WARNING, UNFINISHED_STATES } from "../queue/job_actions";
import { countOf, workersOf } from "./counts";

interface Props {
  experiment: Api["Experiment"];
  onClose: () => void;
}

export async function ask({ id }: Api["Experiment"], action: JobAction, body?: object) {
  const { retried } = await change<{ retried?: number }>(
    "POST",
    `/experiments/${id}/${action}`,
    body,
  );
  const subject = retried === undefined ? `Experiment ${id}` : counted(retried, "job");
  toast(`${subject} ${ACTIONS[action].done}`, "good");
}

export function CancelAllDialog({ experiment, onClose }: Props) {
  return (
    <CancelDialog
      noun="experiment"
      id={experiment.id}
      hasProcesses={workersOf(experiment) > 0}
      onConfirm={(options) => ask(experiment, "cancel", options)}
      onClose={onClose}
    >
      This ends its {counted(countOf(experiment, UNFINISHED_STATES), "unfinished job")}. The
      finished ones keep their results.
    </CancelDialog>
  );
}

export function PauseDialog({ experiment, onClose }: Props) {
  const [restart, setRestart] = useState(false);
  return (
    <Dialog
      title={`Pause ${experiment.id}?`}
      confirm="Pause"
      isDangerous={restart}
      onClose={onClose}
      onConfirm={() => ask(experiment, "pause", { restart })}
    >
      <p>No further job starts until it is resumed.</p>
      <Checkbox label="Stop the running jobs too" value={restart} onChange={setRestart} />
      {restart && <p class="muted">{RESTART_WARNING}</p>}
    </Dialog>
  );
}

export function RetryDialog({ experiment, onClose }: Props) {
  const failed = countOf(experiment, ["failed", "error"]);
  const hasCancelled = countOf(experiment, ["cancelled"]) > experiment.needless;
  const [cancelled, setCancelled] = useState(failed === 0);
  const [typed, setTyped] = useState("");
  const from = typed.trim();
  return (
    <Dialog
      title={`Retry jobs of ${experiment.id}`}
      confirm="Retry"
      onClose={onClose}
      onConfirm={() => ask(experiment, "retry", from ? { from } : { cancelled })}
    >
      {failed > 0 && !from && (
        <p>This runs {counted(failed, "failed job")} again, with any that a failure cancelled.</p>
      )}
      {hasCancelled && !from && (
        <Checkbox label="Run the cancelled jobs again" value={cancelled} onChange={setCancelled} />
      )}
      {experiment.kind === "pipeline" && (
        <TextField
          label="From the stage"
          hint="Runs that stage and all after it, even if they have succeeded, and replaces their outputs."
          required={failed === 0 && !hasCancelled}
          value={typed}
          onChange={setTyped}
        />
      )}
    </Dialog>
  );
}

function rulesOf(experiment: Api["Experiment"]) {
  return {
    deadline: experiment.deadline?.replace(/\.\d+/, "") ?? "",
    estimate: durationInput(experiment.estimate),
    parallel: String(experiment.parallel ?? ""),
    min_workers: String(experiment.min_workers),
    stop_at_deadline: experiment.stop_at_deadline,
    fail_fast: experiment.fail_fast,
  };
}

export function RulesDialog({ experiment, onClose }: Props) {
  // Only what was touched is sent, so that a deadline that has passed need not be valid.
  const [edits, setEdits] = useState<Partial<ReturnType<typeof rulesOf>>>({});
  const rules = { ...rulesOf(experiment), ...edits };
  const bind = <Key extends keyof typeof rules>(key: Key) => ({
    value: rules[key],
    onChange: (value: (typeof rules)[Key]) => setEdits((before) => ({ ...before, [key]: value })),
  });

  async function save(): Promise<void> {
    const changes = Object.entries(edits).map(([key, value]) => [
      key,
      typeof value === "string" ? value.trim() || "none" : value,
    ]);
    await change("PATCH", `/experiments/${experiment.id}`, Object.fromEntries(changes));
    toast(`Experiment ${experiment.id} changed`, "good");
  }

  return (
    <Dialog title={`Change ${experiment.id}`} confirm="Save" onClose={onClose} onConfirm={save}>
      <div class="fields">
        <TextField
          label="Deadline"
          placeholder="none"
          hint="Such as 8h, or 09:00 in the server's zone"
          {...bind("deadline")}
        />
        <TextField
          label="Estimate"
          placeholder="none"
          hint="One job's run time, such as 20m"
          {...bind("estimate")}
        />
        <TextField label="Most jobs at once" placeholder="no limit" {...bind("parallel")} />
        <TextField label="Fewest workers" required {...bind("min_workers")} />
      </div>
      <Checkbox label="Cancel what is left at the deadline" {...bind("stop_at_deadline")} />
      <Checkbox label="Cancel the rest when a job has failed" {...bind("fail_fast")} />
    </Dialog>
  );
}
