import { useRef } from "preact/hooks";

import { Icon } from "./icon";
import { toast } from "./toasts";

/** A command or a secret, with a button that copies it. */
export function CommandLine({
  command,
  label = "Copy the command",
}: {
  command: string;
  label?: string;
}) {
  const code = useRef<HTMLElement>(null);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(command);
      toast("Copied", "good");
    } catch {
      // A page without TLS has no clipboard, but the user's keys do.
      if (code.current) {
        getSelection()?.selectAllChildren(code.current);
      }
    }
  }

  return (
    <div class="command">
      <code ref={code}>{command}</code>
      <button
        type="button"
        class="button quiet compact"
        aria-label={label}
        title={label}
        onClick={() => void copy()}
      >
        <Icon name="copy" />
      </button>
    </div>
  );
}
