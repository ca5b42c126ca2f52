import { Page } from "../../ui/layout";

export function SubmitView({ tab }: { tab: string }) {
  return <Page title="Submit">{tab}</Page>;
}
