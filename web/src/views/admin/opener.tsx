import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { Dialog } from "../../ui/dialog";
import { Icon } from "../../ui/icon";

interface OpenerProps {
  label: string;
  /** What a button in a row acts on. Without it, the button makes something new. */
  subject?: string;
  isDangerous?: boolean;
  children: (close: () => void) => ComponentChildren;
}

/** A button, and the dialog that it opens. */
export function Opener({ label, subject, isDangerous, children }: OpenerProps) {
  const [isOpen, setOpen] = useState(false);
  const look = subject ? `compact${isDangerous ? " danger" : ""}` : "primary";
  return (
    <>
      <button
        class={`button ${look}`}
        aria-label={subject && `${label} ${subject}`}
        onClick={() => setOpen(true)}
      >
        {!subject && <Icon name="plus" />}
        {label}
      </button>
      {isOpen && children(() => setOpen(false))}
    </>
  );
}

interface DestroyProps {
  label: string;
  subject: string;
  onConfirm: () => Promise<unknown>;
  /** What follows from it. */
  children: ComponentChildren;
}

export function Destroy({ label, subject, onConfirm, children }: DestroyProps) {
  return (
    <Opener label={label} subject={subject} isDangerous>
      {(close) => (
        <Dialog
          title={`${label} ${subject}?`}
          confirm={`${label} it`}
          isDangerous
          onConfirm={onConfirm}
          onClose={close}
        >
          <p>{children}</p>
        </Dialog>
      )}
    </Opener>
  );
}
