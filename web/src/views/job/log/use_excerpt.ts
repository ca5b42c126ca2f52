import { useEffect, useState } from "preact/hooks";

import { connection, isVisible } from "../../../api/live";
import type { LogProps } from "../choice";
import { Excerpt } from "./excerpt";
import { LogSource } from "./source";

/** Opens a log at its end and keeps watching it. Another log needs another component, by its key. */
export function useExcerpt({ job, attempt, rank }: LogProps, Source = LogSource): Excerpt {
  const [excerpt] = useState(() => new Excerpt(new Source(job.id, attempt.number, rank)));
  useEffect(() => () => excerpt.close(), [excerpt]);

  // A stream that has died in silence is noticed through the page's own, which has a heartbeat.
  const mayWatch = isVisible.value && connection.value !== "lost";
  const isLive = attempt.outcome === null;
  useEffect(() => {
    const stop = new AbortController();
    if (mayWatch) {
      void excerpt.watch(isLive, stop.signal);
    }
    return () => stop.abort();
  }, [excerpt, isLive, mayWatch]);
  return excerpt;
}
