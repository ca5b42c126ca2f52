import { useEffect, useState } from "preact/hooks";

import { Dialog } from "../../ui/dialog";
import { Notice } from "../../ui/feedback";
import { Checkbox, TextField } from "../../ui/fields";
import { counted, number } from "../../ui/format";
import { Meter } from "../../ui/meter";
import { type Outcome, runInBatches } from "./bulk_run";
import type { Targets } from "./bulk_targets";
import { ACTIONS, type JobAction, RESTART_WARNING } from "./job_actions";

const MOST_IDS_NAMED = 12;

const CONSEQUENCES: Record<JobAction, string> = {
  approve: "Approved jobs join the queue, though they ask for more than the team's threshold.",
  resume: "Resumed jobs join the queue again.",
  retry: "A job runs again from the start, under the same id and with the same options.",
  pause: "A paused job does not start until it is resumed.",
  priority: "The larger priority goes first.",
  cancel: "Waiting jobs leave the queue, and running ones are stopped and lose unsaved work.",
};

function idList(ids: readonly number[]): string {
  const more = ids.length - MOST_IDS_NAMED;
  return ids.slice(0, MOST_IDS_NAMED).join(", ") + (more > 0 ? ` and ${number(more)} more` : "");
}

interface BulkDialogProps {
  targets: Targets;
  onClose: () => void;
  onDone: (outcome: Outcome) => void;
}

/** Asks, and then shows the progress. To close it stops what has not been sent. */
export function BulkDialog({ targets, onClose, onDone }: BulkDialogProps) {
  const { action, idle, active, leftOut } = targets;
  const [priority, setPriority] = useState("");
  const [force, setForce] = useState(false);
  const [restart, setRestart] = useState(idle.length === 0);
  const [finished, setFinished] = useState<number>();
  const [stop] = useState(() => new AbortController());
  useEffect(() => () => stop.abort(), [stop]);

  // Those that wait come first, or they would start in the room that the others leave.
  const ids = action === "pause" && !restart ? idle : idle.concat(active);
  const jobs = counted(ids.length, "job");
  const title =
    action === "priority" ? `Set the priority of ${jobs}` : `${ACTIONS[action].label} ${jobs}`;

  async function run(): Promise<void> {
    const options: Partial<Record<JobAction, object>> = {
      cancel: { force },
      pause: { restart },
      priority: { priority: /^-?\d+$/.test(priority.trim()) ? Number(priority) : priority },
    };
    setFinished(0);
    try {
      const batches = { action, ids, options: options[action] ?? {}, stop: stop.signal };
      onDone(await runInBatches({ ...batches, onProgress: setFinished }));
    } catch (error) {
      setFinished(undefined);
      throw error;
    }
  }

  const question = (
    <>
      <p>{CONSEQUENCES[action]}</p>
      <p class="muted">
        {ids.length === 1 ? "Job" : "Jobs"} {idList(ids)}.
        {leftOut > 0 &&
          ` It leaves out ${counted(leftOut, "selected job")} that it does not apply to, or that you may not change.`}
      </p>
      {action === "priority" && (
        <TextField
          label="Priority"
          placeholder="100"
          required
          value={priority}
          onChange={setPriority}
        />
      )}
      {action === "cancel" && active.length > 0 && (
        <Checkbox
          label={`Kill the ${counted(active.length, "running job")} at once, without grace`}
          value={force}
          onChange={setForce}
        />
      )}
      {action === "pause" && active.length > 0 && <Notice tone="warn">{RESTART_WARNING}</Notice>}
      {action === "pause" && active.length > 0 && idle.length > 0 && (
        <Checkbox
          label={`Also pause the ${counted(active.length, "running job")}`}
          value={restart}
          onChange={setRestart}
        />
      )}
    </>
  );

  return (
    <Dialog
      title={`${title}?`}
      confirm={title}
      isDangerous={action === "cancel" || (action === "pause" && restart)}
      onConfirm={run}
      onClose={onClose}
    >
      {finished === undefined ? question : <Progress finished={finished} total={ids.length} />}
    </Dialog>
  );
}

function Progress({ finished, total }: { finished: number; total: number }) {
  const words = `${number(finished)} of ${number(total)} done`;
  return (
    <>
      <Meter label={words} total={total} parts={[{ value: finished }]} />
      <p class="muted" role="status">
        {words}. Closing this leaves the rest as they are.
      </p>
    </>
  );
}
