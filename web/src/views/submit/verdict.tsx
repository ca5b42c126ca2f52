import { CommandLine } from "../../ui/command_line";
import { Notice } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import type { Options } from "./options";
import { secretNames, shellCommand } from "./shell_command";
import { Summary } from "./summary";
import type { Submission } from "./use_submission";

interface VerdictProps {
  submission: Submission;
  /** Says what is missing or wrong, where the submission is refused. */
  obstacle?: { message: string; isError: boolean };
  flags: Options;
}

/** What will be queued, the button that does it, and the command that would. */
export function Verdict({ submission, obstacle, flags }: VerdictProps) {
  const { preview, warning, isChecking, isSending, isInDoubt } = submission;
  const secrets = secretNames(flags);
  // One --workdir would override the folder of every job.
  const hasOwnFolders =
    (preview?.kind === "pipeline" || preview?.kind === "list") && !flags.workdir;
  return (
    <div class="stack submit-verdict">
      <Card title="Summary">
        <div class="stack" aria-busy={isChecking}>
          {obstacle ? (
            <Notice tone={obstacle.isError ? "bad" : "neutral"}>{obstacle.message}</Notice>
          ) : (
            preview && <Summary preview={preview} />
          )}
          {warning && <Notice tone="warn">{warning}</Notice>}
          {isInDoubt && (
            <Notice tone="warn">
              No answer came, so it may have been queued. Submit it again unchanged, and it is
              queued only once.
            </Notice>
          )}
          <button class="button primary" type="submit">
            {isSending ? "Submitting…" : "Submit"}
          </button>
        </div>
      </Card>
      <Card title="From a shell">
        <CommandLine command={shellCommand(flags)} />
        {hasOwnFolders && (
          <p class="field-note">Run it in your home folder, where the form's paths lead from.</p>
        )}
        {secrets.length > 0 && (
          <p class="field-note">It takes {secrets.join(" and ")} from your environment.</p>
        )}
      </Card>
    </div>
  );
}
