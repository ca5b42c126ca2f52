import { warningIn } from "../../api/change";
import type { Answer, Refresh } from "../../api/use_api";
import { Notice } from "../../ui/feedback";

export const WITH_SAMPLES: Refresh = { on: ["state", "samples"], periodMs: 1_000 };

/** Such as that the server has lost touch with the nodes. */
export function ServerWarning({ answer }: { answer: Answer<unknown> }) {
  const warning = warningIn(answer.headers);
  return warning ? <Notice tone="warn">{warning}</Notice> : null;
}
