import { Page } from "../../ui/layout";

export function TimelineView() {
  return <Page title="Timeline"></Page>;
}
