import { Page } from "../../ui/layout";

export function AdminView({ tab }: { tab: string }) {
  return <Page title="Admin">{tab}</Page>;
}
