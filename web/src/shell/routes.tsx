import type { VNode } from "preact";

import { Empty } from "../ui/feedback";
import { Card, Page } from "../ui/layout";
import { AdminView } from "../views/admin/admin";
import { ClusterView } from "../views/cluster/cluster";
import { NodeView } from "../views/cluster/node";
import { ExperimentView } from "../views/experiment/experiment";
import { ExperimentsView } from "../views/experiment/experiments";
import { JobView } from "../views/job/job";
import { QueueView } from "../views/queue/queue";
import { SubmitView } from "../views/submit/submit";
import { TimelineView } from "../views/timeline/timeline";
import { UsageView } from "../views/usage/usage";
import { href } from "./location";

/** A pattern's groups are its view's arguments, and one that is left out is empty. */
const ROUTES: [RegExp, (first: string, second: string) => VNode][] = [
  [/^\/$/, () => <ClusterView />],
  [/^\/nodes\/([^/]+)$/, (name) => <NodeView key={name} name={name} />],
  [/^\/jobs$/, () => <QueueView />],
  [/^\/jobs\/(\d+)(?:\/(\w+))?$/, (id, tab) => <JobView key={id} id={id} tab={tab} />],
  [/^\/timeline$/, () => <TimelineView />],
  [/^\/experiments$/, () => <ExperimentsView />],
  [
    /^\/experiments\/(e\d+)(?:\/(\w+))?$/,
    (id, tab) => <ExperimentView key={id} id={id} tab={tab} />,
  ],
  [/^\/submit(?:\/(\w+))?$/, (tab) => <SubmitView tab={tab} />],
  [/^\/usage$/, () => <UsageView />],
  [/^\/admin(?:\/(\w+))?$/, (tab) => <AdminView tab={tab} />],
];

function decoded(part = ""): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function viewFor(path: string): VNode {
  for (const [pattern, view] of ROUTES) {
    const found = pattern.exec(path);
    if (found) {
      return view(decoded(found[1]), decoded(found[2]));
    }
  }
  return (
    <Page title="Not found">
      <Card>
        <Empty title="There is no such page">
          <a class="button" href={href("/")}>
            Go to the cluster
          </a>
        </Empty>
      </Card>
    </Page>
  );
}
