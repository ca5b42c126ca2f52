import { Page } from "../../ui/layout";

export function JobView({ id, tab }: { id: string; tab: string }) {
  return <Page title="Job">{id + tab}</Page>;
}
