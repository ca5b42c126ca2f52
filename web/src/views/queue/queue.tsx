import "./queue.css";

import { useRef } from "preact/hooks";

import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href } from "../../shell/location";
import { Loaded, Notice } from "../../ui/feedback";
import { Icon } from "../../ui/icon";
import { Card, Page } from "../../ui/layout";
import { PAGE_SIZE, pageOffset, Pager } from "../../ui/pager";
import { BulkActions } from "./bulk_actions";
import { apiQuery, changeFilter, currentFilter, currentSort } from "./filter";
import { FilterBar } from "./filter_bar";
import { JobTable } from "./job_table";
import { NoJobs } from "./no_jobs";
import { StateChips } from "./state_chips";
import { useAttention, useSteadyRows } from "./steady_rows";
import { useTicks } from "./ticks";

const COUNTS_PERIOD_MS = 1_000;

export function QueueView() {
  const filter = currentFilter();
  const sort = currentSort(filter);
  const offset = pageOffset();
  const matching = withQuery("/jobs", apiQuery(filter));
  const path = withQuery("/jobs", { ...apiQuery(filter), sort, offset, limit: PAGE_SIZE });
  const answer = useApi<Api["ListedJob"][]>(path);
  const counts = useApi<Api["JobCounts"]>(
    withQuery("/jobs/counts", { ...filter.narrowing, all: true }),
    { periodMs: COUNTS_PERIOD_MS },
  );
  const jobs = answer.data ?? [];
  const total = answer.total ?? 0;

  const list = useRef<HTMLDivElement>(null);
  const attention = useAttention();
  const ticks = useTicks(jobs, matching);
  const isHeld = attention.isPaid || ticks.jobs.length > 0;
  const { rows, isBehind } = useSteadyRows(jobs, answer.isStale ? null : path, isHeld);
  const isCutShort = !answer.isStale && jobs.length < Math.min(total - offset, PAGE_SIZE);

  function returnToList(): void {
    attention.end();
    list.current?.focus({ preventScroll: true });
  }

  return (
    <Page
      title="Queue"
      badge={
        isBehind && (
          <span class="muted small wide-only">Rows are held still while you point or tick.</span>
        )
      }
      actions={
        <a class="button primary" href={href("/submit")}>
          <Icon name="plus" />
          Submit a job
        </a>
      }
    >
      <StateChips scope={filter.scope} counts={counts.data} />
      <Card flush actions={<FilterBar filter={filter} jobs={jobs} />}>
        <div
          class="queue"
          ref={list}
          tabIndex={-1}
          aria-busy={answer.isStale}
          {...attention.handlers}
        >
          <Loaded answer={answer}>
            {() =>
              rows.length > 0 ? (
                <JobTable
                  rows={rows}
                  ticks={ticks}
                  sorting={{ value: sort, onChange: (key) => changeFilter({ sort: key }) }}
                />
              ) : (
                <NoJobs filter={filter} counts={counts.data} />
              )
            }
          </Loaded>
        </div>
        {answer.total !== undefined && <Pager total={total} />}
      </Card>
      {isCutShort && (
        <Notice tone="warn">
          These jobs have such long commands that the rest of the page is left out. Narrow the
          filter to see them.
        </Notice>
      )}
      <BulkActions filter={filter} total={total} ticks={ticks} onFinished={returnToList} />
    </Page>
  );
}
