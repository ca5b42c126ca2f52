import { useState } from "preact/hooks";

import { useCaller } from "../../api/caller";
import { attempt, change } from "../../api/change";
import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { Dialog } from "../../ui/dialog";
import { TextField } from "../../ui/fields";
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
import { ActionButtons, CancelDialog } from "./action_parts";

interface QuestionProps {
  job: Api["Job"];
  onClose: () => void;
}

function CancelJobDialog({ job, onClose }: QuestionProps) {
  return (
    <CancelDialog
      noun="job"
      id={job.id}
      hasProcesses={isActive(job.state)}
      onConfirm={(options) => change("POST", `/jobs/${job.id}/cancel`, options)}
      onClose={onClose}
    >
      {isActive(job.state)
        ? `Its processes get the signal ${job.signal}, and are killed after ${duration(job.grace)}. What they have not saved is lost.`
        : "It loses its place in the queue."}
    </CancelDialog>
  );
}

function RetryDialog({ job, onClose }: QuestionProps) {
  return (
    <Dialog
      title={`Retry job ${job.id}?`}
      confirm="Run it again"
      onConfirm={() => change("POST", `/jobs/${job.id}/retry`)}
      onClose={onClose}
    >
      <p>It has succeeded. A new run replaces its reported values and its stored outputs.</p>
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
  cancel: CancelJobDialog,
  pause: PauseDialog,
  retry: RetryDialog,
  priority: PriorityDialog,
  scale: ScaleDialog,
};

type Action = JobAction | "scale";

/** An action that needs a figure or destroys work asks first. */
function questionFor(action: Action, job: Api["Job"]): keyof typeof DIALOGS | undefined {
  switch (action) {
    case "approve":
    case "resume":
      return undefined;
    case "pause":
      return needsRestart(job) ? action : undefined;
    case "retry":
      return job.state === "succeeded" ? action : undefined;
    default:
      return action;
  }
}

export function Actions({ job }: { job: Api["Job"] }) {
  const caller = useCaller();
  const [question, setQuestion] = useState<keyof typeof DIALOGS>();
  const OpenDialog = question && DIALOGS[question];
  const mayScale = job.service && !isFinished(job.state) && caller.mayManage(job.user);
  const actions: Action[] = [...(mayScale ? ["scale" as const] : []), ...actionsFor(job, caller)];

  function begin(action: Action): void {
    const needed = questionFor(action, job);
    setQuestion(needed);
    if (!needed && action !== "scale") {
      const done = `Job ${job.id} was ${ACTIONS[action].done}`;
      void attempt(() => change("POST", `/jobs/${job.id}/${action}`), done);
    }
  }

  return (
    <>
      <ActionButtons actions={actions} onBegin={begin} />
      <a class="button" href={href("/submit", { like: job.id })}>
        <Icon name="copy" />
        Run again with changes
      </a>
      {OpenDialog && <OpenDialog job={job} onClose={() => setQuestion(undefined)} />}
    </>
  );
}
