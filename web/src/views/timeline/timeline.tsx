import "./timeline.css";

import { useEffect } from "preact/hooks";

import { isVisible } from "../../api/live";
import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { refreshAll, useApi } from "../../api/use_api";
import { queryValue, setQuery } from "../../shell/location";
import { CommandLine } from "../../ui/command_line";
import { Empty, Loaded, Notice } from "../../ui/feedback";
import { SearchBox } from "../../ui/fields";
import { Card, Page } from "../../ui/layout";
import { pageOffset, Pager } from "../../ui/pager";
import { TimelineChart } from "./chart";
import { Legend } from "./legend";
import { PlannedNext } from "./planned_next";
import { chosenRange, rangeQuery } from "./range";
import { RangeControls } from "./range_controls";

type Timeline = Api["Timeline"];

const NODES_ON_A_PAGE = 10;
const REFRESH_PERIOD_MS = 500;
const SHORTEST_LIFE_MS = 10_000;
const LONGEST_LIFE_MS = 60_000;

function spanOf(timeline: Timeline): number {
  return chosenRange().span ?? Date.parse(timeline.until) - Date.parse(timeline.since);
}

function isBlank({ nodes, planned }: Timeline): boolean {
  return planned === 0 && nodes.every((node) => node.bars.length === 0);
}

/** A plan ages without any event, and the server may have given one that was already behind. */
function useRenewal(timeline: Timeline | undefined): void {
  const isShown = isVisible.value;
  useEffect(() => {
    if (!timeline || !isShown || (isBlank(timeline) && timeline.newer_in === null)) {
      return undefined;
    }
    const life = Math.min(Math.max(spanOf(timeline) / 100, SHORTEST_LIFE_MS), LONGEST_LIFE_MS);
    const wait =
      timeline.newer_in === null ? life : Math.max(timeline.newer_in * 1000, REFRESH_PERIOD_MS);
    const timer = setTimeout(refreshAll, wait);
    return () => clearTimeout(timer);
  }, [timeline, isShown]);
}

function Lanes({ timeline, total, search }: { timeline: Timeline; total: number; search: string }) {
  if (total === 0) {
    return search ? (
      <Empty title="No node matches">
        <p>The search looks at the names of nodes and the types of their GPUs.</p>
      </Empty>
    ) : (
      <Empty title="The cluster has no nodes" />
    );
  }
  return (
    <>
      <TimelineChart nodes={timeline.nodes} span={spanOf(timeline)} centre={chosenRange().centre} />
      {isBlank(timeline) ? (
        <Empty title="No job is on these nodes in this period">
          <p>A job with a time limit shows how long it will stay, and what is planned after it.</p>
          <CommandLine command="corq submit --gpus 1 --time 10m -- python train.py" />
        </Empty>
      ) : (
        <Legend nodes={timeline.nodes} />
      )}
    </>
  );
}

export function TimelineView() {
  const search = queryValue("search");
  const page = { offset: pageOffset(NODES_ON_A_PAGE), limit: NODES_ON_A_PAGE };
  const answer = useApi<Timeline>(withQuery("/timeline", { ...rangeQuery(), search, ...page }), {
    periodMs: REFRESH_PERIOD_MS,
  });
  useRenewal(answer.data);
  const total = answer.total ?? 0;

  const toolbar = (timeline: Timeline) => (
    <>
      <RangeControls span={spanOf(timeline)} />
      <span class="grow wide-only" />
      <SearchBox
        label="Search nodes"
        value={search}
        onChange={(text) => setQuery({ search: text, page: null })}
      />
    </>
  );
  return (
    <Page title="Timeline" subtitle="What runs on which GPU, and the plan if no other job comes">
      <Loaded answer={answer}>
        {(timeline) => (
          <>
            {timeline.partial && (
              <Notice tone="warn">
                So many runs ended in this period that the oldest are left out. Zoom in to see them.
              </Notice>
            )}
            <Card actions={toolbar(timeline)} flush>
              <Lanes timeline={timeline} total={total} search={search} />
              <Pager total={total} size={NODES_ON_A_PAGE} />
            </Card>
            <PlannedNext timeline={timeline} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
