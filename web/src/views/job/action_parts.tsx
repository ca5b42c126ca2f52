import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { Dialog } from "../../ui/dialog";
import { Checkbox } from "../../ui/fields";
import { Icon, type IconName } from "../../ui/icon";
import { ACTIONS } from "../queue/job_actions";

const WORDS = {
  ...ACTIONS,
  scale: { label: "Scale", icon: "grid" },
  rules: { label: "Deadline and limits", icon: "sliders" },
} satisfies Record<string, { label: string; icon: IconName }>;

interface ActionButtonsProps<Action> {
  actions: readonly Action[];
  onBegin: (action: Action) => void;
}

/** For the head of a job's page, or of an experiment's. */
export function ActionButtons<Action extends keyof typeof WORDS>({
  actions,
  onBegin,
}: ActionButtonsProps<Action>) {
  return (
    <>
      {actions.map((action) => (
        <button
          key={action}
          class={action === "cancel" ? "button danger" : "button"}
          // The second click of a double one may land on the button that took the first's place.
          onClick={(event) => event.detail < 2 && onBegin(action)}
        >
          <Icon name={WORDS[action].icon} />
          {WORDS[action].label}
        </button>
      ))}
    </>
  );
}

interface CancelDialogProps {
  noun: "job" | "experiment";
  id: number | string;
  hasProcesses: boolean;
  onConfirm: (options: { force: boolean }) => Promise<unknown>;
  onClose: () => void;
  /** What is lost. */
  children: ComponentChildren;
}

export function CancelDialog(props: CancelDialogProps) {
  const { noun, id, hasProcesses, onConfirm, onClose, children } = props;
  const [force, setForce] = useState(false);
  return (
    <Dialog
      title={`Cancel ${noun} ${id}?`}
      confirm={`Cancel the ${noun}`}
      isDangerous
      onConfirm={() => onConfirm({ force })}
      onClose={onClose}
    >
      <p>{children}</p>
      {hasProcesses && (
        <Checkbox label="Kill what runs at once, without grace" value={force} onChange={setForce} />
      )}
    </Dialog>
  );
}
