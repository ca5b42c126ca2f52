import { Empty } from "../../../ui/feedback";
import { sentence, text } from "../../../ui/format";
import type { LogProps } from "../choice";
import type { Excerpt } from "./excerpt";

/** Says why there is no output to show, if there is none. */
export function Blank({ excerpt, attempt, rank }: LogProps & { excerpt: Excerpt }) {
  const refusal = excerpt.refusal.value;
  const bytes = excerpt.size.value;
  if (attempt.outcome === null && (bytes === 0 || (bytes === null && refusal !== null))) {
    const progress = text(attempt.replicas.find((replica) => replica.rank === rank)?.progress);
    return (
      <Empty title="No output yet">
        {sentence(progress) || "It appears here as the job writes it."}
      </Empty>
    );
  }
  if (refusal !== null) {
    return <Empty title="There is no log">{sentence(refusal)}</Empty>;
  }
  return bytes === 0 ? <Empty title="The log is empty">This attempt wrote nothing.</Empty> : null;
}
