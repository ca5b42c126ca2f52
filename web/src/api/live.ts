import { effect, signal } from "@preact/signals";

import { ApiError, request } from "./request";
import { forgetSession, sessionKey } from "./session";
import { withStream } from "./streams";

/** `state` is all that the server stores or schedules, and `samples` what it measures. */
export type Topic = "state" | "samples";

interface Change {
  at: string;
  topics: Topic[];
}

/** The server sends something every 10 s, so a longer silence is a dead connection. */
const LONGEST_SILENCE_MS = 25_000;
const WATCHDOG_MS = 1_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5_000;

export const connection = signal<"connecting" | "live" | "lost">("connecting");

/** Counts the outages that have ended. */
export const comebacks = signal(0);

/** Browsers allow six connections to a server, so a hidden tab must hold no stream. */
export const isVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => {
  isVisible.value = !document.hidden;
});

let serverLeadMs = 0;

/** The server's time, since this machine's clock may be off. */
export function serverNow(): number {
  return Date.now() + serverLeadMs;
}

const listeners = new Set<(topics: readonly Topic[]) => void>();

/** Returns the function that ends the subscription. */
export function onChange(listener: (topics: readonly Topic[]) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function announce(topics: readonly Topic[]): void {
  listeners.forEach((listener) => listener(topics));
}

/** EventSource cannot send a header, nor tell a refusal from an outage. */
async function* changesIn(body: NonNullable<Response["body"]>): AsyncGenerator<Change> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines.filter((line) => line.startsWith("data:"))) {
      yield JSON.parse(line.slice("data:".length)) as Change;
    }
  }
}

/**
 * A stream's first event names every topic, which is how views catch up. Returns whether it was
 * this side that hung up, as it had to.
 */
async function listenOnce(stop: AbortSignal, mayStay: boolean): Promise<boolean> {
  stop.throwIfAborted();
  const attempt = new AbortController();
  const giveUp = () => attempt.abort();
  stop.addEventListener("abort", giveUp, { signal: attempt.signal });
  // By the wall clock, since timers stand still while the machine sleeps.
  let heardAt = Date.now();
  const isSilent = () => Date.now() - heardAt > LONGEST_SILENCE_MS;
  const watchdog = setInterval(() => isSilent() && giveUp(), WATCHDOG_MS);
  try {
    const { body } = await request("GET", "/changes", { signal: attempt.signal });
    for await (const change of body ? changesIn(body) : []) {
      heardAt = Date.now();
      serverLeadMs = Date.parse(change.at) - heardAt;
      if (connection.peek() === "lost") {
        comebacks.value += 1;
      }
      connection.value = "live";
      announce(change.topics);
      if (!mayStay) {
        return true;
      }
    }
    return false;
  } finally {
    clearInterval(watchdog);
    giveUp();
  }
}

async function keepListening(stop: AbortSignal): Promise<void> {
  let retryMs = FIRST_RETRY_MS;
  while (!stop.aborted) {
    const isWell = await withStream((mayStay) => listenOnce(stop, mayStay)).catch(
      (error: unknown) => {
        // A user who is disabled is refused. Every other way of ending means: try again.
        if (error instanceof ApiError && error.status === 403 && !stop.aborted) {
          forgetSession(error.message);
        }
        return false;
      },
    );
    if (!isWell && !stop.aborted) {
      const isStillLost = connection.peek() === "lost";
      retryMs = isStillLost ? Math.min(2 * retryMs, LONGEST_RETRY_MS) : FIRST_RETRY_MS;
      connection.value = "lost";
      await new Promise((resume) => setTimeout(resume, retryMs));
    }
  }
}

effect(() => {
  const stop = new AbortController();
  if (connection.peek() === "live") {
    connection.value = "connecting";
  }
  if (sessionKey.value !== null && isVisible.value) {
    void keepListening(stop.signal);
  }
  return () => stop.abort();
});
