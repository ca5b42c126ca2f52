import "./experiment.css";

import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href } from "../../shell/location";
import { StateBadge } from "../../ui/badges";
import { Empty, Loaded } from "../../ui/feedback";
import { counted } from "../../ui/format";
import { Card, Page, Tabs } from "../../ui/layout";
import { When } from "../../ui/time";
import { Actions } from "./actions";
import { Details } from "./details";
import { Graph } from "./graph";
import { Progress } from "./progress";
import { useRefreshAtNewEnd } from "./refresh";
import { Trials } from "./trials";

function Shown({ experiment, tab }: { experiment: Api["Experiment"]; tab: string }) {
  const { id, name, kind, user, team } = experiment;
  useRefreshAtNewEnd(experiment);
  const tabs = [
    ...(kind === "pipeline" ? [{ word: "graph", label: "Graph", Content: Graph }] : []),
    { word: "trials", label: kind === "sweep" ? "Trials" : "Jobs", Content: Trials },
    { word: "details", label: "Details", Content: Details },
  ];
  const current = tabs.find(({ word }) => word === tab) ?? tabs[0];
  return (
    <Page
      title={name ? `${id} ${name}` : `Experiment ${id}`}
      badge={<StateBadge state={experiment.state} />}
      subtitle={
        <>
          A {kind} of {counted(experiment.jobs, "job")}, submitted{" "}
          <When at={experiment.submitted_at} /> by {user}
          {team && ` for ${team}`}
        </>
      }
      actions={<Actions experiment={experiment} />}
    >
      <Progress experiment={experiment} />
      <Tabs
        label="Parts of the experiment"
        tabs={tabs.map(({ word, label }) => ({
          label,
          href: href(`/experiments/${id}/${word}`),
          isCurrent: word === current?.word,
        }))}
      />
      {current && <current.Content experiment={experiment} />}
    </Page>
  );
}

export function ExperimentView({ id, tab }: { id: string; tab: string }) {
  const answer = useApi<Api["Experiment"]>(`/experiments/${id}`, { on: ["state", "samples"] });
  if (answer.data) {
    return <Shown experiment={answer.data} tab={tab} />;
  }
  return (
    <Page title={`Experiment ${id}`}>
      {answer.error?.status === 404 ? (
        <Card>
          <Empty title={`There is no experiment ${id}`}>
            <a class="button" href={href("/experiments")}>
              List the experiments
            </a>
          </Empty>
        </Card>
      ) : (
        <Loaded answer={answer}>{() => null}</Loaded>
      )}
    </Page>
  );
}
