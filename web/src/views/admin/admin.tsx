import "./admin.css";

import type { ComponentType } from "preact";

import { useCaller } from "../../api/caller";
import { href } from "../../shell/location";
import { Empty } from "../../ui/feedback";
import { Card, Page, Tabs } from "../../ui/layout";
import { Account } from "./account";
import { ApprovalCount, Approvals } from "./approvals";
import { Audit } from "./audit";
import { Nodes } from "./nodes";
import { Teams } from "./teams";
import { Tokens } from "./tokens";
import { Users } from "./users";
import { Workspaces } from "./workspaces";

const SECTIONS = {
  account: ["Account", Account],
  approvals: ["Approvals", Approvals],
  teams: ["Teams", Teams],
  users: ["Users", Users],
  tokens: ["Tokens", Tokens],
  workspaces: ["Workspaces", Workspaces],
  nodes: ["Nodes", Nodes],
  audit: ["Audit log", Audit],
} satisfies Record<string, [string, ComponentType]>;

type Name = keyof typeof SECTIONS;

const FOR_ADMINS: Name[] = [
  "approvals",
  "teams",
  "users",
  "tokens",
  "workspaces",
  "nodes",
  "audit",
  "account",
];
const FOR_USERS: Name[] = ["account", "tokens", "approvals", "teams", "workspaces", "nodes"];

export function AdminView({ tab }: { tab: string }) {
  const { me } = useCaller();
  const names = me.admin ? FOR_ADMINS : FOR_USERS;
  const current = tab ? names.find((name) => name === tab) : names[0];
  const Section = current && SECTIONS[current][1];
  const tabs = names.map((name) => ({
    label: (
      <>
        {SECTIONS[name][0]}
        {name === "approvals" && <ApprovalCount />}
      </>
    ),
    href: href(`/admin/${name}`),
    isCurrent: name === current,
  }));
  return (
    <Page title={me.admin ? "Admin" : "Settings"}>
      <div class="admin stack">
        <Tabs label="Topics" tabs={tabs} />
        {Section ? (
          <Section />
        ) : (
          <Card>
            <Empty
              title={
                Object.hasOwn(SECTIONS, tab) ? "Only admins see this" : "There is no such page"
              }
            />
          </Card>
        )}
      </div>
    </Page>
  );
}
