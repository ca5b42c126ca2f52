import { useState } from "preact/hooks";

import { useCaller } from "../../api/caller";
import { attempt, change } from "../../api/change";
import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { Dialog } from "../../ui/dialog";
import { Checkbox, TextField } from "../../ui/fields";
import { duration } from "../../ui/format";
import { Icon } from "../../ui/icon";
import {
  ACTIONS,
  actionsFor,
  isActive,
  isFinished,
  type JobAction,
  needsRestart,
  RESTART_WARNING,
} from "../queue/job_actions";

type Question = "cancel" | "pause" | "priority" | "scale";

interface QuestionProps {
  job: Api["Job"];
  onClose: () => void;
}

function CancelDialog({ job, onClose }: QuestionProps) {
  const [force, setForce] = useState(false);
  return (
    <Dialog
      title={`Cancel job ${job.id}?`}
      confirm="Cancel the job"
      isDangerous
      onConfirm={() => change("POST", `/jobs/${job.id}/cancel`, { force })}
      onClose={onClose}
    >
      {isActive(job.state) ? (
        <>
          <p>
            Its processes get the signal {job.signal}, and are killed after {duration(job.grace)}.
            What they have not saved is lost.
          </p>
          <Checkbox label="Kill them at once" value={force} onChange={setForce} />
        </>
      ) : (
        <p>It loses its place in the queue.</p>
      )}
    </Dialog>
  );
}

function PauseDialog({ job, onClose }: QuestionProps) {
  return (
    <Dialog
      title={`Pause job ${job.id}?`}
      confirm="Stop and pause"
      isDangerous
      onConfirm={() => change("POST", `/jobs/${job.id}/pause`, { restart: true })}
      onClose={onClose}
    >
      <p>{RESTART_WARNING}</p>
    </Dialog>
  );
}

interface NumberDialogProps extends QuestionProps {
  title: string;
  label: string;
  hint: string;
  option: "priority" | "replicas";
  present: number;
}

function NumberDialog({ job, onClose, title, label, hint, option, present }: NumberDialogProps) {
  const [typed, setTyped] = useState(String(present));
  // As text, so that the server says what is wrong with it.
  const send = () => change("PATCH", `/jobs/${job.id}`, { [option]: typed.trim() });
  return (
    <Dialog title={title} confirm="Save" onConfirm={send} onClose={onClose}>
      <TextField label={label} hint={hint} value={typed} onChange={setTyped} required />
    </Dialog>
  );
}

function PriorityDialog(props: QuestionProps) {
  return (
    <NumberDialog
      {...props}
      title={`Set the priority of job ${props.job.id}`}
      label="Priority"
      hint="The larger goes first."
      option="priority"
      present={props.job.priority}
    />
  );
}

function ScaleDialog(props: QuestionProps) {
  return (
    <NumberDialog
      {...props}
      title={`Scale job ${props.job.id}`}
      label="Replicas"
      hint="New ones start as room allows. With fewer, the highest ranks are stopped."
      option="replicas"
      present={props.job.replica_count}
    />
  );
}

const DIALOGS = {
  cancel: CancelDialog,
  pause: PauseDialog,
  priority: PriorityDialog,
  scale: ScaleDialog,
};

export function Actions({ job }: { job: Api["Job"] }) {
  const caller = useCaller();
  const [question, setQuestion] = useState<Question>();
  const OpenDialog = question && DIALOGS[question];

  function begin(action: JobAction): void {
    if (action === "cancel" || action === "priority" || (action === "pause" && needsRestart(job))) {
      setQuestion(action);
    } else {
      const done = `Job ${job.id} was ${ACTIONS[action].done}`;
      void attempt(() => change("POST", `/jobs/${job.id}/${action}`), done);
    }
  }

  return (
    <>
      {job.service && !isFinished(job.state) && caller.mayManage(job.user) && (
        <button class="button" onClick={() => setQuestion("scale")}>
          <Icon name="grid" />
          Scale
        </button>
      )}
      {actionsFor(job, caller).map((action) => (
        <button
          key={action}
          class={action === "cancel" ? "button danger" : "button"}
          onClick={() => begin(action)}
        >
          <Icon name={ACTIONS[action].icon} />
          {ACTIONS[action].label}
        </button>
      ))}
      <a class="button" href={href("/submit", { like: job.id })}>
        <Icon name="copy" />
        Run again with changes
      </a>
      {OpenDialog && <OpenDialog job={job} onClose={() => setQuestion(undefined)} />}
    </>
  );
}
