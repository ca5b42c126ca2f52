import { Page } from "../../ui/layout";

export function ClusterView() {
  return <Page title="Cluster"></Page>;
}
