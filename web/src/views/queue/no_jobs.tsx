import type { Api } from "../../api/types";
import { CommandLine } from "../../ui/command_line";
import { Empty } from "../../ui/feedback";
import { counted } from "../../ui/format";
import { ALL_STATES, changeFilter, countIn, type Filter, isNarrowed } from "./filter";

function titleFor(filter: Filter): string {
  if (isNarrowed(filter)) {
    return "No job matches";
  }
  const titles: Record<string, string> = {
    unfinished: "Nothing is queued or running",
    all: "No job has been submitted yet",
  };
  return titles[filter.scope] ?? "No job is in that state";
}

export function NoJobs({ filter, counts }: { filter: Filter; counts?: Api["JobCounts"] }) {
  const inOtherStates = counts ? countIn(counts, ALL_STATES) : 0;
  return (
    <Empty title={titleFor(filter)}>
      {isNarrowed(filter) ? (
        <p>A search finds an id, or a part of a name, user, team or command.</p>
      ) : (
        <>
          <p>Jobs appear here as soon as they are submitted:</p>
          <CommandLine command="corq submit --gpus 1 -- python train.py" />
        </>
      )}
      {inOtherStates > 0 && filter.scope !== "all" && (
        <button class="button" onClick={() => changeFilter({ state: "all" })}>
          Show {counted(inOtherStates, "job")} in other states
        </button>
      )}
    </Empty>
  );
}
