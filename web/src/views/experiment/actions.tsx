import { useState } from "preact/hooks";

import { type Caller, useCaller } from "../../api/caller";
import { attempt } from "../../api/change";
import type { Api } from "../../api/types";
import { ActionButtons } from "../job/action_parts";
import { mayQueueIn } from "../queue/job_actions";
import { ask, CancelAllDialog, PauseDialog, RetryDialog, RulesDialog } from "./action_dialogs";
import { countOf } from "./counts";

const DIALOGS = {
  retry: RetryDialog,
  pause: PauseDialog,
  rules: RulesDialog,
  cancel: CancelAllDialog,
};

type Action = "approve" | "resume" | keyof typeof DIALOGS;

/** What the server would let this caller do to the experiment as it stands. */
function actionsFor(experiment: Api["Experiment"], caller: Caller): Action[] {
  const { user, team, kind, paused, reason, needless, finished_at } = experiment;
  const has = (...states: Api["State"][]) => countOf(experiment, states) > 0;
  const mayChange = caller.mayManage(user) && finished_at === null;
  const mayQueue = caller.mayManage(user) && mayQueueIn(team, caller);
  const hasJobsToRetry =
    has("failed", "error") ||
    countOf(experiment, ["cancelled"]) > needless ||
    (kind === "pipeline" && has("succeeded"));
  const allowed: Record<Action, boolean> = {
    approve: mayChange && caller.me.admin && has("unapproved"),
    resume: mayChange && mayQueue && (paused || has("paused")),
    retry: mayQueue && hasJobsToRetry,
    pause: mayChange && !paused && reason === null,
    rules: mayChange,
    cancel: mayChange,
  };
  return (Object.keys(allowed) as Action[]).filter((action) => allowed[action]);
}

export function Actions({ experiment }: { experiment: Api["Experiment"] }) {
  const caller = useCaller();
  const [asked, setAsked] = useState<keyof typeof DIALOGS>();
  const Asked = asked && DIALOGS[asked];

  function begin(action: Action): void {
    if (action === "approve" || action === "resume") {
      void attempt(() => ask(experiment, action));
    } else {
      setAsked(action);
    }
  }

  return (
    <>
      <ActionButtons actions={actionsFor(experiment, caller)} onBegin={begin} />
      {Asked && <Asked experiment={experiment} onClose={() => setAsked(undefined)} />}
    </>
  );
}
