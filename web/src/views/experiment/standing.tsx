import type { Api } from "../../api/types";
import { Badge } from "../../ui/badges";
import type { Tone } from "../../ui/colors";
import { now } from "../../ui/time";

function standingOf(experiment: Api["Experiment"], deadline: number): [string, Tone] {
  const { finished_at, reason, state, can_meet_deadline } = experiment;
  if (finished_at !== null) {
    if (reason === "deadline" || Date.parse(finished_at) > deadline) {
      return ["missed", "bad"];
    }
    return state === "succeeded" ? ["met", "good"] : ["ended before it", "neutral"];
  }
  if (now() > deadline) {
    return ["overdue", "bad"];
  }
  if (can_meet_deadline === null) {
    return ["no forecast", "neutral"];
  }
  return can_meet_deadline ? ["on track", "good"] : ["at risk", "warn"];
}

/** How an experiment stands against its deadline, if it has one. */
export function Standing({ experiment }: { experiment: Api["Experiment"] }) {
  if (experiment.deadline === null) {
    return null;
  }
  const [words, tone] = standingOf(experiment, Date.parse(experiment.deadline));
  return <Badge tone={tone}>{words}</Badge>;
}
