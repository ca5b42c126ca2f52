import type { Api } from "../../api/types";
import { StateBadge } from "../../ui/badges";
import { moment, sentence, text } from "../../ui/format";
import { ShortList } from "./short_list";

/** The newest first. */
export function History({ job }: { job: Api["Job"] }) {
  return (
    <ShortList title="History" items={job.history.toReversed()}>
      {(events) => (
        <ol class="job-history">
          {events.map(({ at, state, message }, index) => (
            <li key={index}>
              <StateBadge state={state} />
              <span class="wrap">{sentence(text(message))}</span>
              <time class="muted small" dateTime={at}>
                {moment(at)}
              </time>
            </li>
          ))}
        </ol>
      )}
    </ShortList>
  );
}
