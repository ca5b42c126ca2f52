import type { Api } from "../../api/types";
import { STATE_TONES } from "../../ui/colors";
import { number } from "../../ui/format";
import { changeFilter, countIn, statesIn } from "./filter";

const STATES: Api["State"][] = [
  "running",
  "queued",
  "unapproved",
  "paused",
  "failed",
  "succeeded",
  "error",
  "cancelled",
  // These come and go, and so stand where they move no other.
  "starting",
  "stopping",
];

/** The others are shown only while a job is in them. */
const ALWAYS_SHOWN = ["unfinished", "all", "running", "queued", "failed"];

export function StateChips({ scope, counts }: { scope: string; counts?: Api["JobCounts"] }) {
  const scopes = [...new Set(["unfinished", "all", ...STATES, scope])];
  return (
    <div class="state-chips" role="group" aria-label="States">
      {scopes.map((each) => {
        const count = counts && countIn(counts, statesIn(each));
        const tone = STATE_TONES[each as Api["State"]];
        if (!count && each !== scope && !ALWAYS_SHOWN.includes(each)) {
          return null;
        }
        return (
          <button
            key={each}
            class="button"
            data-tone={tone}
            aria-pressed={each === scope}
            onClick={() => changeFilter({ state: each })}
          >
            <span class="chip-name">{each.replaceAll(",", ", ")}</span>{" "}
            <span class="chip-count">{number(count)}</span>
          </button>
        );
      })}
    </div>
  );
}
