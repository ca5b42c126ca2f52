import { Page } from "../../ui/layout";

export function QueueView() {
  return <Page title="Queue"></Page>;
}
