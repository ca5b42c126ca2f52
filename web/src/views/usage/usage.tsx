import { Page } from "../../ui/layout";

export function UsageView() {
  return <Page title="Usage"></Page>;
}
