import { Page } from "../../ui/layout";

export function ExperimentsView() {
  return <Page title="Experiments"></Page>;
}
