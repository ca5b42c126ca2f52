import { useState } from "preact/hooks";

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

/** From the bar, through the question and the progress, to the summary. */
export function BulkActions({ filter, total, ticks, onFinished }: BulkActionsProps) {
  const [targets, setTargets] = useState<Targets>();
  const [outcome, setOutcome] = useState<Outcome>();
  const hasTicks = ticks.isAll || ticks.jobs.length > 0;

  function conclude(result: Outcome): void {
    ticks.clear();
    if (result.refused.length > 0 || result.left > 0) {
      setOutcome(result);
    } else {
      toast(summaryOf(result), "good");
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
