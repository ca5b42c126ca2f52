import { Page } from "../../ui/layout";

export function ExperimentView({ id, tab }: { id: string; tab: string }) {
  return <Page title="Experiment">{id + tab}</Page>;
}
