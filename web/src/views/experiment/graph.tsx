import { useMemo, useState } from "preact/hooks";

import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href, queryValue } from "../../shell/location";
import { Badge, StateBadge } from "../../ui/badges";
import { Empty, Loaded } from "../../ui/feedback";
import { counted, text } from "../../ui/format";
import { Card } from "../../ui/layout";
import { pageOffset, Pager } from "../../ui/pager";
import { CountsBar, describeCounts } from "./counts";
import { BOX_WIDTH, type Layout, layOut } from "./graph_layout";
import { refreshOf } from "./refresh";
import { StateFilter } from "./trials";

const STAGES_ON_A_PAGE = 100;

const EDGE_WORDS = {
  success: "after its success",
  any: "after any end",
  condition: "if a test passes",
};

interface BoxProps {
  id: string;
  box: Layout["boxes"][number];
  onPoint: (stage?: string) => void;
}

function StageBox({ id, box: { stage, left, top, height, unseen }, onPoint }: BoxProps) {
  const { name, jobs, after } = stage;
  const tests = stage.when
    .map((test) => `${test.stage}.${test.name} ${test.comparison} ${text(test.value)}`)
    .join(" and ");
  return (
    <a
      class="pipeline-stage"
      style={{ left: `${left}px`, top: `${top}px`, width: `${BOX_WIDTH}px`, height: `${height}px` }}
      href={href(jobs === 1 ? `/jobs/${stage.first_job}` : `/experiments/${id}/trials`, {
        stage: jobs > 1 && name,
      })}
      title={[
        name,
        after.length > 0 && `after ${after.map((edge) => edge.stage).join(", ")}`,
        tests && `if ${tests}`,
      ]
        .filter(Boolean)
        .join("\n")}
      onPointerEnter={() => onPoint(name)}
      onPointerLeave={() => onPoint()}
      onFocus={() => onPoint(name)}
      onBlur={() => onPoint()}
    >
      <strong class="clip">{name}</strong>
      <span class="pipeline-stage-state">
        {stage.needless === jobs ? <Badge>skipped</Badge> : <StateBadge state={stage.state} />}
        <span class="muted">{jobs === 1 ? `#${stage.first_job}` : counted(jobs, "job")}</span>
      </span>
      {jobs > 1 && <CountsBar of={stage} />}
      {jobs > 1 && <span class="clip muted">{describeCounts(stage)}</span>}
      {tests && <span class="clip pipeline-stage-test">if {tests}</span>}
      {unseen > 0 && <span class="clip muted">after {counted(unseen, "stage")} not shown</span>}
    </a>
  );
}

function Drawing({ id, stages }: { id: string; stages: Api["Stage"][] }) {
  const { width, height, boxes, edges } = useMemo(() => layOut(stages), [stages]);
  const [pointed, setPointed] = useState<string>();
  // A few paths in all, since a page of stages can have thousands of edges.
  const joined = (some: Layout["edges"]) => some.map(({ path }) => path).join("");
  const kinds = Object.entries(EDGE_WORDS)
    .map(([kind, words]) => ({
      kind,
      words,
      path: joined(edges.filter((edge) => edge.kind === kind)),
    }))
    .filter(({ path }) => path);
  return (
    <>
      <div class="pipeline-graph">
        <div style={{ width: `${width}px`, height: `${height}px` }}>
          <svg width={width} height={height} aria-hidden="true">
            {kinds.map(({ kind, path }) => (
              <path key={kind} class={`pipeline-edge ${kind}`} d={path} />
            ))}
            <path
              class="pipeline-edge pointed"
              d={joined(edges.filter(({ from, to }) => from === pointed || to === pointed))}
            />
          </svg>
          {boxes.map((box) => (
            <StageBox key={box.stage.name} id={id} box={box} onPoint={setPointed} />
          ))}
        </div>
      </div>
      <div class="row muted small pipeline-legend">
        {kinds.map(({ kind, words }) => (
          <span key={kind}>
            <svg width="26" height="8" aria-hidden="true">
              <path class={`pipeline-edge ${kind}`} d="M0 4h20" />
            </svg>
            {words}
          </span>
        ))}
      </div>
    </>
  );
}

/** A pipeline's stages from left to right. A large one comes in pages, layer after layer. */
export function Graph({ experiment }: { experiment: Api["Experiment"] }) {
  const { id } = experiment;
  const answer = useApi<Api["Stage"][]>(
    withQuery(`/experiments/${id}/stages`, {
      state: queryValue("state"),
      offset: pageOffset(STAGES_ON_A_PAGE),
      limit: STAGES_ON_A_PAGE,
    }),
    refreshOf(experiment, 500),
  );
  const { data, total = 0 } = answer;
  const filter = (
    <>
      <span class="muted small">{data && counted(total, "stage")}</span>
      <StateFilter experiment={experiment} />
    </>
  );
  return (
    <Card flush title="Stages" actions={filter}>
      <Loaded answer={answer}>
        {(stages) => (
          <>
            {stages.length > 0 ? (
              <Drawing id={id} stages={stages} />
            ) : (
              <Empty title="No stage has a job in that state" />
            )}
            <Pager total={total} size={STAGES_ON_A_PAGE} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
