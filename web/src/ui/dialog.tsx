import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

import { messageOf } from "../api/request";
import { Notice } from "./feedback";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** The main button's words. Without them the dialog only tells something. */
  confirm?: string;
  isDangerous?: boolean;
  /** The dialog closes when this succeeds, and otherwise shows the error. */
  onConfirm?: () => Promise<unknown>;
  children?: ComponentChildren;
}

/** A modal form, which is open for as long as it is rendered. */
export function Dialog({ title, onClose, confirm, isDangerous, onConfirm, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  // Closing the element, and not just removing it, hands the focus back to its opener.
  const close = () => dialog.current?.close();

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (isBusy) {
      return;
    }
    setBusy(true);
    try {
      await onConfirm?.();
      close();
    } catch (failure) {
      setError(messageOf(failure));
      setBusy(false);
    }
  }

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form class="stack" onSubmit={(event) => void submit(event)}>
        <h2 id={titleId}>{title}</h2>
        {children}
        {error && <Notice tone="bad">{error}</Notice>}
        <footer>
          <button type="button" class="button" onClick={close}>
            Close
          </button>
          {confirm && (
            <button
              class={isDangerous ? "button primary danger" : "button primary"}
              aria-disabled={isBusy}
            >
              {confirm}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}
