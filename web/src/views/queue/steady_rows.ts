import { useEffect, useRef, useState } from "preact/hooks";

import type { Api } from "../../api/types";

export interface Row {
  job: Api["ListedJob"];
  /** It is no longer on this page, and `job` is how it was last seen. */
  hasLeft: boolean;
}

/** A pointer that has rested this long was left there, and must not keep the list from moving. */
const ATTENTION_MS = 15_000;

/** Whether the user is at work in an element, which is given the handlers. */
export function useAttention() {
  const [isPaid, setPaid] = useState(false);
  const lapse = useRef<ReturnType<typeof setTimeout>>();
  useEffect(() => () => clearTimeout(lapse.current), []);
  const end = () => setPaid(false);
  const renew = () => {
    setPaid(true);
    clearTimeout(lapse.current);
    lapse.current = setTimeout(end, ATTENTION_MS);
  };
  return { isPaid, end, handlers: { onPointerMove: renew, onKeyUp: renew, onPointerLeave: end } };
}

/**
 * The jobs as rows. While `isHeld`, the rows keep their places and only their contents change, so
 * that a click hits the job that was aimed at. Another `source` is a new list, and is shown at once.
 */
export function useSteadyRows(
  jobs: readonly Api["ListedJob"][],
  source: string | null,
  isHeld: boolean,
) {
  const shown = useRef<{ source: string | null; rows: Row[] }>({ source: null, rows: [] });
  const before = shown.current;
  const fresh = new Map(jobs.map((job) => [job.id, job]));
  const keepsPlaces =
    isHeld && before.rows.length > 0 && (source ?? before.source) === before.source;
  const rows = keepsPlaces
    ? before.rows.map(({ job }) => ({ job: fresh.get(job.id) ?? job, hasLeft: !fresh.has(job.id) }))
    : jobs.map((job) => ({ job, hasLeft: false }));
  shown.current = { source: source ?? before.source, rows };
  const isBehind =
    rows.length !== jobs.length || rows.some(({ job }, index) => job.id !== jobs[index]?.id);
  return { rows, isBehind };
}
