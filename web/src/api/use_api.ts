import { useEffect, useState } from "preact/hooks";

import { onChange, type Topic } from "./live";
import { ApiError, messageOf, request } from "./request";

export interface Answer<T> {
  /** The last good answer, which stays through an outage. */
  data?: T;
  headers?: Headers;
  /** How many rows there are on all pages, from `Corq-Total`. */
  total?: number;
  error?: ApiError;
  /** The data is for the same route with an earlier query. */
  isStale?: boolean;
}

export interface Refresh {
  /** What makes it ask again: by default `state`. */
  on?: readonly Topic[];
  /** The least time between two requests. */
  periodMs?: number;
}

const DEFAULT_PERIOD_MS = 300;
const RETRY_MS = 3_000;

/** A slow route is asked less often, so that it takes at most a fifth of a server's thread. */
const REST_PER_WORK = 4;

const hurries = new Set<() => void>();

/** Makes every view ask again at once, as after the user's own change. */
export function refreshAll(): void {
  hurries.forEach((hurry) => hurry());
}

async function ask<T>(path: string, signal: AbortSignal): Promise<Answer<T>> {
  try {
    const response = await request("GET", path, { signal });
    const total = response.headers.get("Corq-Total");
    return {
      data: (await response.json()) as T,
      headers: response.headers,
      total: total === null ? undefined : Number(total),
    };
  } catch (error) {
    return { error: error instanceof ApiError ? error : new ApiError(0, messageOf(error)) };
  }
}

function isOutage(error: ApiError | undefined): boolean {
  return error !== undefined && (error.status === 0 || error.status >= 500);
}

/** Asks now and after each change, one request at a time. Returns the function that stops it. */
function follow<T>(
  path: string,
  topics: readonly string[],
  periodMs: number,
  deliver: (answer: Answer<T>) => void,
): () => void {
  const stop = new AbortController();
  let isWanted = true;
  let isAsking = false;
  let isHurried = false;
  let rest: ReturnType<typeof setTimeout> | undefined;

  async function askIfDue(): Promise<void> {
    if (!isWanted || isAsking || (rest !== undefined && !isHurried)) {
      return;
    }
    clearTimeout(rest);
    isWanted = isHurried = false;
    isAsking = true;
    const began = performance.now();
    const answer = await ask<T>(path, stop.signal);
    isAsking = false;
    if (stop.signal.aborted) {
      return;
    }
    deliver(answer);
    const hasFailed = isOutage(answer.error);
    isWanted ||= hasFailed || answer.headers?.has("Corq-Outdated") === true;
    const restMs = Math.max(periodMs, REST_PER_WORK * (performance.now() - began));
    rest = setTimeout(
      () => {
        rest = undefined;
        void askIfDue();
      },
      hasFailed ? RETRY_MS : restMs,
    );
    void askIfDue();
  }

  function hurry(): void {
    isWanted = isHurried = true;
    void askIfDue();
  }

  const unsubscribe = onChange((changed) => {
    isWanted ||= changed.some((topic) => topics.includes(topic));
    void askIfDue();
  });
  hurries.add(hurry);
  void askIfDue();
  return () => {
    stop.abort();
    clearTimeout(rest);
    unsubscribe();
    hurries.delete(hurry);
  };
}

function routeOf(path: string): string | undefined {
  return path.split("?")[0];
}

/** What a GET route under /api/v1 answers, kept up to date. A null path asks nothing. */
export function useApi<T>(
  path: string | null,
  { on = ["state"], periodMs = DEFAULT_PERIOD_MS }: Refresh = {},
): Answer<T> {
  const [last, setLast] = useState<{ path: string; answer: Answer<T> }>();
  const topics = on.join();

  useEffect(() => {
    if (path === null) {
      return undefined;
    }
    return follow<T>(path, topics.split(","), periodMs, (answer) => {
      setLast((before) => {
        const keepsData = before?.path === path && isOutage(answer.error);
        return { path, answer: keepsData ? { ...before.answer, ...answer } : answer };
      });
    });
  }, [path, topics, periodMs]);

  if (path === null || last === undefined || routeOf(last.path) !== routeOf(path)) {
    return {};
  }
  return last.path === path ? last.answer : { ...last.answer, error: undefined, isStale: true };
}
