import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { Swatch } from "../../ui/badges";
import { Notice } from "../../ui/feedback";
import { duration, moment, NOTHING, number, percent, text } from "../../ui/format";
import { Card, Tile, Tiles } from "../../ui/layout";
import { Meter } from "../../ui/meter";
import { Elapsed, now, When } from "../../ui/time";
import { FINISHED_STATES } from "../queue/job_actions";
import { countOf, CountsBar, partsOf, workersOf } from "./counts";
import { Standing } from "./standing";
import { valueText } from "./values";

interface Props {
  experiment: Api["Experiment"];
}

function Troubles({ experiment }: Props) {
  const { state, reason, paused, deadline_trouble, finished_at } = experiment;
  // Of one that has simply failed, the message only repeats the counts.
  const message = state === "failed" && reason === null ? "" : text(experiment.message);
  return (
    <>
      {message && <Notice>{message}</Notice>}
      {paused && finished_at === null && reason === null && (
        <Notice>It is paused, so no further job starts.</Notice>
      )}
      {deadline_trouble && (
        <Notice tone="warn">It cannot meet its deadline: {deadline_trouble}</Notice>
      )}
    </>
  );
}

function Workers({ experiment }: Props) {
  const { workers_needed: needed, parallel } = experiment;
  const running = workersOf(experiment);
  const bounds = [
    needed !== null && `${number(needed)} needed`,
    parallel !== null && `at most ${number(parallel)}`,
  ];
  return (
    <Tile
      label="Workers running"
      value={number(running)}
      tone={running < (needed ?? 0) ? "warn" : undefined}
    >
      {bounds.filter(Boolean).join(", ") || "No limit of its own"}
    </Tile>
  );
}

/** A forecast does not go below the present, however long the last jobs overrun. */
function Forecast({ at }: { at: string | null }) {
  const isDue = at !== null && Date.parse(at) - now() < 1000;
  return (
    <Tile label="Estimated finish" value={isDue ? "Any time" : <When at={at} />}>
      {at === null ? "No forecast" : isDue ? "The expected time is used up" : moment(at)}
    </Tile>
  );
}

/** After the end, what counts is how far that was from the deadline, and not how far now is. */
function Deadline({ experiment, deadline }: Props & { deadline: string }) {
  const { finished_at } = experiment;
  const spare = (Date.parse(deadline) - Date.parse(finished_at ?? deadline)) / 1000;
  const margin = `${duration(Math.abs(spare))} ${spare > 0 ? "early" : "late"}`;
  return (
    <Tile label="Deadline" value={finished_at === null ? <When at={deadline} /> : margin}>
      <Standing experiment={experiment} />
    </Tile>
  );
}

function Figures({ experiment }: Props) {
  const { submitted_at, finished_at, estimated_finish, deadline, objective, best } = experiment;
  const mean = experiment.mean_run_time;
  return (
    <Tiles>
      <Tile
        label="Jobs finished"
        value={`${number(countOf(experiment, FINISHED_STATES))} of ${number(experiment.jobs)}`}
      >
        {mean !== null && `${mean < 1 ? "Under 1s" : duration(mean)} each`}
      </Tile>
      {finished_at === null && <Workers experiment={experiment} />}
      {finished_at === null ? (
        <Forecast at={estimated_finish} />
      ) : (
        <Tile label="Took" value={<Elapsed from={submitted_at} to={finished_at} />}>
          Until {moment(finished_at)}
        </Tile>
      )}
      {deadline !== null && <Deadline experiment={experiment} deadline={deadline} />}
      {objective && (
        <Tile label={`Best ${objective.name}`} value={best ? valueText(best.value) : NOTHING}>
          {best ? (
            <a href={href(`/jobs/${best.job}`)}>Job {best.job}</a>
          ) : (
            "None that succeeded has it"
          )}
        </Tile>
      )}
    </Tiles>
  );
}

function TimeUsed({ experiment, deadline }: Props & { deadline: string }) {
  const { submitted_at, finished_at } = experiment;
  const began = Date.parse(submitted_at);
  const used = (finished_at === null ? now() : Date.parse(finished_at)) - began;
  const share = Math.min((100 * used) / Math.max(Date.parse(deadline) - began, 1), 100);
  return (
    <>
      <span>Time used</span>
      <Meter
        label={`${percent(share)} of the time to the deadline is used`}
        total={100}
        parts={[{ value: share, color: `var(${share < 100 ? "--series-9" : "--bad"})` }]}
      />
      <strong>{percent(share)}</strong>
    </>
  );
}

export function Progress({ experiment }: Props) {
  const { id, jobs, deadline } = experiment;
  return (
    <>
      <Troubles experiment={experiment} />
      <Figures experiment={experiment} />
      <Card>
        <div class="experiment-race">
          <span>Jobs done</span>
          <CountsBar of={experiment} />
          <strong>
            {percent(Math.floor((100 * countOf(experiment, FINISHED_STATES)) / jobs))}
          </strong>
          {deadline !== null && <TimeUsed experiment={experiment} deadline={deadline} />}
          <div class="row small">
            {partsOf(experiment).map(({ word, color, value }) => (
              <a
                key={word}
                href={href(`/experiments/${id}/trials`, {
                  state: word === "needless" ? "cancelled" : word,
                })}
              >
                <Swatch color={color} />
                {number(value)} {word}
              </a>
            ))}
          </div>
        </div>
      </Card>
    </>
  );
}
