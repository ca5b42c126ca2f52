import { useState } from "preact/hooks";

import { useCaller } from "../../api/caller";
import { attempt, change } from "../../api/change";
import type { Api } from "../../api/types";
import { Dialog } from "../../ui/dialog";
import { TextField } from "../../ui/fields";
import { nodePath } from "./node_path";

interface DrainProps {
  name: string;
  drain: Api["Drain"];
  /** For a row of a table. */
  compact?: boolean;
}

function DrainDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const [reason, setReason] = useState("");
  const [at, setAt] = useState("");
  const drain = () =>
    change("POST", `${nodePath(name)}/drain`, { reason: reason || null, at: at.trim() || null });
  return (
    <Dialog title={`Drain ${name}`} confirm="Drain" onConfirm={drain} onClose={onClose}>
      <p class="muted">
        No job starts here unless its time limit ends it before the drain. Running jobs go on.
      </p>
      <TextField label="Reason" placeholder="new driver" value={reason} onChange={setReason} />
      <TextField
        label="From"
        placeholder="now"
        hint="A time from now, such as 2h, or a date and time in the server's zone."
        value={at}
        onChange={setAt}
      />
    </Dialog>
  );
}

/** Drains the node or resumes it. Only admins see it. */
export function DrainButton({ name, drain, compact = false }: DrainProps) {
  const { me } = useCaller();
  const [isAsking, setAsking] = useState(false);
  if (!me.admin) {
    return null;
  }
  const resume = () => attempt(() => change("POST", `${nodePath(name)}/resume`), `Resumed ${name}`);
  const action = drain ? "Resume" : "Drain";
  return (
    <>
      <button
        class={compact ? "button compact" : "button"}
        aria-label={`${action} ${name}`}
        onClick={() => (drain ? void resume() : setAsking(true))}
      >
        {action}
      </button>
      {isAsking && <DrainDialog name={name} onClose={() => setAsking(false)} />}
    </>
  );
}
