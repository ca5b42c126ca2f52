import { messageOf, request } from "../../api/request";
import type { Api } from "../../api/types";
import { refreshAll } from "../../api/use_api";
import type { JobAction } from "./job_actions";

/** The server's loop takes each request whole, and schedules between two. */
const IDS_IN_A_REQUEST = 250;

export interface Outcome {
  action: JobAction;
  changed: number;
  refused: Api["Verdict"][];
  /** How many jobs were not reached, since the user stopped it or a request failed. */
  left: number;
  failure?: string;
}

interface Run {
  action: JobAction;
  ids: readonly number[];
  options: object;
  stop: AbortSignal;
  onProgress: (finished: number) => void;
}

/** Throws only if its first request fails. */
export async function runInBatches({ action, ids, options, stop, onProgress }: Run) {
  const outcome: Outcome = { action, changed: 0, refused: [], left: ids.length };
  for (let first = 0; first < ids.length && !stop.aborted; first += IDS_IN_A_REQUEST) {
    const body = { ...options, ids: ids.slice(first, first + IDS_IN_A_REQUEST) };
    try {
      const response = await request("POST", `/jobs/${action}`, { body });
      const verdicts = (await response.json()) as Api["Verdict"][];
      const refused = verdicts.filter((verdict) => verdict.error !== null);
      outcome.refused.push(...refused);
      outcome.changed += verdicts.length - refused.length;
      outcome.left -= verdicts.length;
    } catch (error) {
      if (first === 0) {
        throw error;
      }
      outcome.failure = messageOf(error);
      break;
    }
    onProgress(ids.length - outcome.left);
  }
  refreshAll();
  return outcome;
}
