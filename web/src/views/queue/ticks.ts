import { useRef, useState } from "preact/hooks";

import type { Api } from "../../api/types";

type Job = Api["ListedJob"];

/** The jobs that the user has picked. */
export interface Ticks {
  /** All that match the filter, on every page. */
  isAll: boolean;
  /** Otherwise these, as they were last seen. */
  jobs: Job[];
  has: (job: Job) => boolean;
  /** With `asRange`, the jobs of `shown` up to the one that was last toggled follow it. */
  toggle: (shown: readonly Job[], job: Job, asRange: boolean) => void;
  set: (jobs: readonly Job[], isTicked: boolean) => void;
  takeAll: () => void;
  clear: () => void;
}

/** Ticks last across pages and sorts, and end with their filter, so that none is out of sight. */
export function useTicks(page: readonly Job[], filterKey: string): Ticks {
  const [state, setState] = useState({ filterKey, isAll: false, jobs: new Map<number, Job>() });
  const anchor = useRef<number>();
  if (state.filterKey !== filterKey) {
    setState({ filterKey, isAll: false, jobs: new Map() });
  }
  const isAll = state.isAll && state.filterKey === filterKey;
  const picked = state.filterKey === filterKey ? state.jobs : new Map<number, Job>();
  page.filter((job) => picked.has(job.id)).forEach((job) => picked.set(job.id, job));

  const has = (job: Job) => isAll || picked.has(job.id);
  const clear = () => setState({ filterKey, isAll: false, jobs: new Map() });

  function set(changed: readonly Job[], isTicked: boolean): void {
    const jobs = new Map(isAll ? page.map((job) => [job.id, job]) : picked);
    changed.forEach((job) => (isTicked ? jobs.set(job.id, job) : jobs.delete(job.id)));
    setState({ filterKey, isAll: false, jobs });
  }

  function toggle(shown: readonly Job[], job: Job, asRange: boolean): void {
    const to = shown.indexOf(job);
    const last = asRange ? shown.findIndex(({ id }) => id === anchor.current) : -1;
    const from = last < 0 ? to : last;
    anchor.current = job.id;
    set(shown.slice(Math.min(from, to), Math.max(from, to) + 1), !has(job));
  }

  return {
    isAll,
    jobs: [...picked.values()],
    has,
    toggle,
    set,
    takeAll: () => setState({ filterKey, isAll: true, jobs: new Map() }),
    clear,
  };
}
