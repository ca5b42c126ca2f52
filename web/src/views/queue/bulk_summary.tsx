import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { Dialog } from "../../ui/dialog";
import { counted, number, sentence } from "../../ui/format";
import type { Outcome } from "./bulk_run";
import { ACTIONS } from "./job_actions";

const MOST_REASONS = 50;
const MOST_JOBS_FOR_A_REASON = 100;

/** `5 jobs paused, 1 refused`. */
export function summaryOf({ action, changed, refused }: Outcome): string {
  const done = `${counted(changed, "job")} ${ACTIONS[action].done}`;
  return refused.length > 0 ? `${done}, ${number(refused.length)} refused` : done;
}

/** Each message names its own job, and is otherwise often the same for thousands. */
function byReason(refused: readonly Api["Verdict"][]): [string, number[]][] {
  const groups = new Map<string, number[]>();
  for (const { id, error } of refused) {
    const reason = (error ?? "").replace(new RegExp(`\\bjob ${id}\\b`), "the job");
    const ids = groups.get(reason) ?? [];
    ids.push(id);
    groups.set(reason, ids);
  }
  return [...groups];
}

function Refusal({ reason, ids }: { reason: string; ids: number[] }) {
  const more = ids.length - MOST_JOBS_FOR_A_REASON;
  return (
    <li>
      {sentence(reason)}
      <p class="small">
        {ids.slice(0, MOST_JOBS_FOR_A_REASON).map((id) => (
          <span key={id}>
            <a href={href(`/jobs/${id}`)}>{id}</a>{" "}
          </span>
        ))}
        {more > 0 && `and ${number(more)} more`}
      </p>
    </li>
  );
}

/** For an action that was refused for some of its jobs. */
export function BulkSummary({ outcome, onClose }: { outcome: Outcome; onClose: () => void }) {
  const reasons = byReason(outcome.refused);
  return (
    <Dialog title={summaryOf(outcome)} onClose={onClose}>
      <ul class="bulk-refusals" aria-label="Refused jobs">
        {reasons.slice(0, MOST_REASONS).map(([reason, ids]) => (
          <Refusal key={reason} reason={reason} ids={ids} />
        ))}
        {reasons.length > MOST_REASONS && (
          <li>And {counted(reasons.length - MOST_REASONS, "other reason")}</li>
        )}
      </ul>
    </Dialog>
  );
}
