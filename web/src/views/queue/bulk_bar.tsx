import { useState } from "preact/hooks";

import { useCaller } from "../../api/caller";
import { attempt } from "../../api/change";
import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { number } from "../../ui/format";
import { Icon } from "../../ui/icon";
import { toast } from "../../ui/toasts";
import {
  manageablePart,
  statesFor,
  type Targets,
  targetsAmong,
  targetsMatching,
} from "./bulk_targets";
import { apiQuery, countIn, type Filter } from "./filter";
import { ACTIONS, JOB_ACTIONS, type JobAction } from "./job_actions";
import type { Ticks } from "./ticks";

interface BulkBarProps {
  filter: Filter;
  /** How many jobs match the filter. */
  total: number;
  ticks: Ticks;
  onChoose: (targets: Targets) => void;
}

function sizeOf({ idle, active }: Targets): number {
  return idle.length + active.length;
}

/** It floats over the foot of the page, so that its coming moves no row. */
export function BulkBar({ filter, total, ticks, onChoose }: BulkBarProps) {
  const caller = useCaller();
  const [isGathering, setGathering] = useState(false);
  const own = ticks.isAll ? manageablePart(filter, caller) : undefined;
  const counts = useApi<Api["JobCounts"]>(own ? withQuery("/jobs/counts", apiQuery(own)) : null);
  const selected = ticks.isAll ? total : ticks.jobs.length;
  const isCounting = own !== undefined && counts.data === undefined;

  function countFor(action: JobAction): number {
    if (!ticks.isAll) {
      return sizeOf(targetsAmong(ticks.jobs, action, caller));
    }
    return own && counts.data ? countIn(counts.data, statesFor(action, own, caller)) : 0;
  }

  async function choose(action: JobAction): Promise<void> {
    setGathering(true);
    await attempt(async () => {
      const targets = own
        ? await targetsMatching(own, total, action, caller)
        : targetsAmong(ticks.jobs, action, caller);
      if (sizeOf(targets) > 0) {
        onChoose(targets);
      } else {
        toast("The jobs have changed, and that applies to none of them now.", "warn");
      }
    });
    setGathering(false);
  }

  const offers = JOB_ACTIONS.map((action) => ({ action, count: countFor(action) })).filter(
    ({ count }) => count > 0,
  );
  return (
    <section class="bulk-bar row" aria-label="Selected jobs" aria-busy={isCounting || isGathering}>
      <strong role="status">
        {ticks.isAll ? `All ${number(total)} that match` : `${number(selected)} selected`}
      </strong>
      {!ticks.isAll && total > selected && (
        <button class="button quiet" onClick={ticks.takeAll}>
          Select all {number(total)} that match
        </button>
      )}
      <button class="button quiet" onClick={ticks.clear}>
        Deselect
      </button>
      <div class="row bulk-actions">
        {offers.map(({ action, count }) => (
          <button
            key={action}
            class={action === "cancel" ? "button danger" : "button"}
            onClick={() => isGathering || void choose(action)}
          >
            <Icon name={ACTIONS[action].icon} />
            {ACTIONS[action].label} {count < selected && <span class="muted">{number(count)}</span>}
          </button>
        ))}
        {offers.length === 0 && !isCounting && (
          <span class="muted">You may change none of these jobs.</span>
        )}
      </div>
    </section>
  );
}
