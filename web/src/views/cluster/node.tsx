import { Page } from "../../ui/layout";

export function NodeView({ name }: { name: string }) {
  return <Page title="Node">{name}</Page>;
}
