import { createContext } from "preact";
import { useContext } from "preact/hooks";

import type { Api } from "./types";

/** What every view may need, asked for once. */
export interface Caller {
  me: Api["User"];
  teams: Api["Team"][];
  /** Whether the caller may change this user's jobs and read their logs. */
  mayManage: (owner: string) => boolean;
}

export const CallerContext = createContext<Caller | null>(null);

export function useCaller(): Caller {
  const caller = useContext(CallerContext);
  if (caller === null) {
    throw new Error("a view was shown before its caller was known");
  }
  return caller;
}
