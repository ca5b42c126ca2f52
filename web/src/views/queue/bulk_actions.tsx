import { useState } from "preact/hooks";

import { counted } from "../../ui/format";
import { toast } from "../../ui/toasts";
import { BulkBar } from "./bulk_bar";
import { BulkDialog } from "./bulk_dialog";
import type { Outcome } from "./bulk_run";
import { BulkSummary, summaryOf } from "./bulk_summary";
import type { Targets } from "./bulk_targets";
import type { Filter } from "./filter";
import type { Ticks } from "./ticks";

interface BulkActionsProps {
  filter: Filter;
  total: number;
  ticks: Ticks;
  /** The bar has gone, and with it the button that would get the focus back. */
  onFinished: () => void;
}

/** A toast also reaches a user who has stopped the action by leaving the queue. */
function announce(outcome: Outcome): void {
  const { left, failure, refused } = outcome;
  const stopped = `${summaryOf(outcome)}. It stopped with ${counted(left, "job")} to go`;
  if (failure) {
    toast(`${stopped}, of which some may have changed: ${failure}`, "bad");
  } else if (left > 0) {
    toast(`${stopped}.`, "warn");
  } else if (refused.length === 0) {
    toast(summaryOf(outcome), "good");
  }
}

/** From the bar, through the question and the progress, to the summary. */
export function BulkActions({ filter, total, ticks, onFinished }: BulkActionsProps) {
  const [targets, setTargets] = useState<Targets>();
  const [outcome, setOutcome] = useState<Outcome>();
  const hasTicks = ticks.isAll || ticks.jobs.length > 0;

  function conclude(result: Outcome): void {
    ticks.clear();
    announce(result);
    if (result.refused.length > 0) {
      setOutcome(result);
    }
  }

  function closeQuestion(): void {
    setTargets(undefined);
    if (!hasTicks) {
      onFinished();
    }
  }

  function closeSummary(): void {
    setOutcome(undefined);
    onFinished();
  }

  return (
    <>
      {hasTicks && <BulkBar filter={filter} total={total} ticks={ticks} onChoose={setTargets} />}
      {targets && <BulkDialog targets={targets} onClose={closeQuestion} onDone={conclude} />}
      {outcome && !targets && <BulkSummary outcome={outcome} onClose={closeSummary} />}
    </>
  );
}
