import { computed, signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";

import { comebacks, isVisible, onChange, type Topic } from "./live";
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
/** A request may only have seemed slow, because the machine slept. */
const LONGEST_REST_MS = 30_000;
const SLOW_MS = 8_000;

const troubles = signal<ReadonlyMap<object, string>>(new Map());

/** Why an answer on the screen is out of date, if one is. */
export const trouble = computed(() => [...troubles.value.values()][0]);

function noteTrouble(asker: object, why: string | undefined): void {
  if (troubles.peek().get(asker) !== why) {
    const others = [...troubles.peek()].filter(([other]) => other !== asker);
    troubles.value = new Map(why === undefined ? others : [...others, [asker, why]]);
  }
}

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
  return error !== undefined && ([0, 408, 429].includes(error.status) || error.status >= 500);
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
    const slow = setTimeout(() => noteTrouble(stop, "the server is slow to answer"), SLOW_MS);
    const answer = await ask<T>(path, stop.signal);
    clearTimeout(slow);
    isAsking = false;
    if (stop.signal.aborted) {
      return;
    }
    deliver(answer);
    const hasFailed = isOutage(answer.error);
    noteTrouble(stop, hasFailed ? answer.error?.message : undefined);
    // A hidden tab catches up when it is shown.
    isWanted ||= (hasFailed || answer.headers?.has("Corq-Outdated") === true) && isVisible.peek();
    const earnedMs = Math.min(REST_PER_WORK * (performance.now() - began), LONGEST_REST_MS);
    const restMs = Math.max(periodMs, earnedMs);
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
    isWanted ||= troubles.peek().has(stop) || changed.some((topic) => topics.includes(topic));
    void askIfDue();
  });
  hurries.add(hurry);
  void askIfDue();
  return () => {
    stop.abort();
    noteTrouble(stop, undefined);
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
  // A request from before an outage may never end.
  const comeback = comebacks.value;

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
  }, [path, topics, periodMs, comeback]);

  if (path === null || last === undefined || routeOf(last.path) !== routeOf(path)) {
    return {};
  }
  return last.path === path ? last.answer : { ...last.answer, error: undefined, isStale: true };
}
