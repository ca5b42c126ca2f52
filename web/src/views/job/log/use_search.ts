import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { messageOf } from "../../../api/request";
import { percent, sentence } from "../../../ui/format";
import type { Excerpt } from "./excerpt";
import { paint, withMatches } from "./terminal";

export interface Search {
  /** Where the match begins that the search has stopped at. */
  match?: number;
  status: string;
  find: (backward: boolean) => void;
}

/** A search goes from row to row, and begins at the screen once its last match is far away. */
function originOf(excerpt: Excerpt, match: number | undefined, backward: boolean): number {
  const row = match === undefined ? undefined : excerpt.rowAt(match);
  if (row) {
    return backward ? row.start : row.end;
  }
  if (match !== undefined && excerpt.isJumping) {
    return backward ? match : match + 1;
  }
  return backward ? excerpt.sight.bottom : excerpt.sight.top;
}

/** Goes to the log's one end, and then on from its other, until it is back at `origin`. */
async function findAround(
  excerpt: Excerpt,
  { text, origin, backward }: { text: string; origin: number; backward: boolean },
  onProgress: (share: number) => void,
  signal: AbortSignal,
): Promise<{ match: number; hasWrapped: boolean } | undefined> {
  let offset = origin;
  let hasWrapped = false;
  for (;;) {
    const { match, next, size } = await excerpt.source.search(text, offset, backward, signal);
    if (match !== null) {
      return { match, hasWrapped };
    }
    const isBack = next === null || (backward ? next <= origin : next >= origin);
    if (hasWrapped && isBack) {
      return undefined;
    }
    hasWrapped ||= next === null;
    offset = next ?? (backward ? size : 0);
    const covered = (backward ? origin - offset : offset - origin) + (hasWrapped ? size : 0);
    onProgress(covered / Math.max(size, 1));
  }
}

function isOutOfSight(excerpt: Excerpt, match: number | undefined, text: string): boolean {
  const row = match === undefined ? undefined : excerpt.rowAt(match);
  return row !== undefined && !withMatches(paint(row.bytes).spans, text).some((s) => s.isMatch);
}

/** Searches the whole log on the server, and brings each match onto the screen. */
export function useSearch(excerpt: Excerpt, text: string): Search {
  const [result, setResult] = useState<Omit<Search, "find">>({ status: "" });
  const running = useRef<AbortController>();
  useLayoutEffect(() => {
    setResult({ status: "" });
    return () => running.current?.abort();
  }, [text]);

  async function find(backward: boolean): Promise<void> {
    running.current?.abort();
    const { signal } = (running.current = new AbortController());
    const origin = originOf(excerpt, result.match, backward);
    const onProgress = (share: number) =>
      setResult({ ...result, status: `Searching… ${percent(100 * share)}` });
    try {
      const found = await findAround(excerpt, { text, origin, backward }, onProgress, signal);
      if (!found) {
        setResult({ status: "No match" });
        return;
      }
      excerpt.jumpTo(found.match, true);
      const status = found.hasWrapped ? `Continued from the ${backward ? "end" : "start"}` : "";
      setResult({ match: found.match, status });
    } catch (error) {
      if (!signal.aborted) {
        setResult({ status: sentence(messageOf(error)) });
      }
    }
  }

  // The match's row is known only once the screen has a new goal.
  void excerpt.goal.value;
  return {
    match: result.match,
    status: isOutOfSight(excerpt, result.match, text)
      ? "This line holds it in overdrawn text or a control code"
      : result.status,
    find: (backward) => void (text !== "" && find(backward)),
  };
}
