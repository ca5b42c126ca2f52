import { useEffect, useRef } from "preact/hooks";

import type { Api } from "../../api/types";
import { type Refresh, refreshAll } from "../../api/use_api";

/** For an experiment's trials and stages: once it has finished, other jobs' changes are no news. */
export function refreshOf({ finished_at }: Api["Experiment"], periodMs: number): Refresh {
  return finished_at === null ? { periodMs } : { on: [] };
}

/** A quick retry can begin and finish unseen, and then only its new end tells. */
export function useRefreshAtNewEnd({ finished_at }: Api["Experiment"]): void {
  const known = useRef(finished_at);
  useEffect(() => {
    if (known.current !== null && finished_at !== null && known.current !== finished_at) {
      refreshAll();
    }
    known.current = finished_at;
  }, [finished_at]);
}
