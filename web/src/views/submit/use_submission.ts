import { useEffect, useState } from "preact/hooks";

import { change, warningIn } from "../../api/change";
import { connection } from "../../api/live";
import { ApiError, messageOf, request } from "../../api/request";
import type { Api } from "../../api/types";
import { href, navigate } from "../../shell/location";

const TYPING_PAUSE_MS = 250;

interface Verdict {
  /** The request that it is about. */
  text?: string;
  /** The last one that passed, which stays through a refusal. */
  preview?: Api["Preview"];
  warning?: string;
  refusal?: ApiError;
}

export interface Submission extends Verdict {
  isChecking: boolean;
  isSending: boolean;
  /** How often it was sent in vain. */
  failures: number;
  /** It was sent, and no answer came. */
  isInDoubt: boolean;
  send: () => Promise<void>;
}

/** The key of each request that may have got through, so that to repeat it queues nothing more. */
const keys = new Map<string, string>();

function keyFor(text: string): string {
  // Without TLS there is no randomUUID.
  const key = keys.get(text) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  keys.set(text, key);
  return key;
}

function asRefusal(error: unknown): ApiError {
  return error instanceof ApiError ? error : new ApiError(0, messageOf(error));
}

async function check(text: string, signal: AbortSignal): Promise<Verdict> {
  try {
    const body: unknown = JSON.parse(text);
    const response = await request("POST", "/submissions?dry_run=true", { body, signal });
    const preview = (await response.json()) as Api["Preview"];
    return { text, preview, warning: warningIn(response.headers) };
  } catch (error) {
    return { text, refusal: asRefusal(error) };
  }
}

/** Has the server check `body` whenever the typing pauses, and queues it on request. */
export function useSubmission(body: Api["WrittenSubmission"], onQueued: () => void): Submission {
  const text = JSON.stringify(body);
  const [verdict, setVerdict] = useState<Verdict>({});
  const [isSending, setIsSending] = useState(false);
  const [failures, setFailures] = useState(0);
  const isConnected = connection.value !== "lost";

  useEffect(() => {
    const stop = new AbortController();
    async function ask(): Promise<void> {
      const fresh = await check(text, stop.signal);
      if (!stop.signal.aborted) {
        setVerdict(({ preview }) => ({ preview, ...fresh }));
      }
    }
    const pause = setTimeout(() => void ask(), TYPING_PAUSE_MS);
    return () => {
      clearTimeout(pause);
      stop.abort();
    };
  }, [text, isConnected]);

  async function send(): Promise<void> {
    if (isSending) {
      return;
    }
    setIsSending(true);
    const isRepeat = keys.has(text);
    try {
      const headers = { "Idempotency-Key": keyFor(text) };
      const { id } = await change<Api["Job"] | Api["Experiment"]>("POST", "/submissions", body, {
        headers,
      });
      keys.delete(text);
      navigate(href(typeof id === "number" ? `/jobs/${id}` : `/experiments/${id}`));
      onQueued();
    } catch (error) {
      const refusal = asRefusal(error);
      if (refusal.status >= 400 && refusal.status < 500 && !isRepeat) {
        keys.delete(text);
      }
      setVerdict(({ preview }) => ({ text, preview, refusal }));
      setFailures((count) => count + 1);
      setIsSending(false);
    }
  }

  const isInDoubt = !isSending && keys.has(text);
  return { ...verdict, isChecking: verdict.text !== text, isSending, failures, isInDoubt, send };
}
