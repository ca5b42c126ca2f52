import { useEffect } from "preact/hooks";

import { href } from "../../../shell/location";
import { Card } from "../../../ui/layout";
import type { LogProps } from "../choice";
import { Blank } from "./blank";
import { lineElements } from "./lines";
import { PolledLogSource } from "./source";
import { useExcerpt } from "./use_excerpt";

const LINES = 14;

/** The end of a log, which follows the job while it runs. */
export function LastLines(log: LogProps) {
  const { job, attempt, rank } = log;
  const excerpt = useExcerpt(log, PolledLogSource);
  const rows = excerpt.rows.value;
  useEffect(() => excerpt.keepLast(LINES), [excerpt, rows]);

  const replica = attempt.replicas.length > 1 ? rank : null;
  const wholeLog = <a href={href(`/jobs/${job.id}/logs`, { replica })}>Whole log</a>;
  const title = replica === null ? "Last lines" : `Last lines of replica ${replica}`;
  return (
    <Card flush title={title} actions={wholeLog}>
      <div
        class={attempt.outcome === null ? "log-end live" : "log-end"}
        role="group"
        aria-label="The log's last lines"
        tabIndex={0}
      >
        <Blank {...log} excerpt={excerpt} />
        <div class="log-lines" hidden={excerpt.refusal.value !== null}>
          {lineElements(rows).slice(-LINES)}
        </div>
      </div>
    </Card>
  );
}
