import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { Badge } from "../../ui/badges";
import { Loaded } from "../../ui/feedback";
import { duration, NOTHING } from "../../ui/format";
import { Card } from "../../ui/layout";
import type { Column } from "../../ui/table";
import { Opener } from "./opener";
import { Search, SearchedList } from "./searched_list";
import { UserDialog } from "./user_dialog";

type User = Api["User"];

export function teamsOf({ teams, team }: User): string {
  return teams.map((name) => (name === team ? `${name} (default)` : name)).join(", ") || NOTHING;
}

export function EditUser({ user }: { user: User }) {
  return (
    <Opener label="Edit" subject={`user ${user.name}`}>
      {(close) => <UserDialog user={user} onClose={close} />}
    </Opener>
  );
}

const COLUMNS: Column<User>[] = [
  {
    title: "User",
    class: "admin-badges",
    cell: (user) => (
      <>
        <span>{user.name}</span>
        {user.admin && <Badge tone="accent">admin</Badge>}
        {user.disabled && <Badge tone="bad">disabled</Badge>}
      </>
    ),
  },
  { title: "Teams", cell: teamsOf },
  { title: "E-mail", class: "wide-only", cell: (user) => user.email ?? NOTHING },
  { title: "Maximum time", class: "wide-only", cell: (user) => duration(user.max_time) },
  { title: "Notified on", class: "wide-only", cell: (user) => user.notify.join(", ") || NOTHING },
  { title: "Actions", class: "buttons", cell: (user) => <EditUser user={user} /> },
];

export function Users() {
  // The server looks up every user's groups.
  const answer = useApi<User[]>("/users", { periodMs: 2_000 });
  const toolbar = (
    <>
      <Search label="Find a user" />
      <Opener label="New user">
        {(close) => <UserDialog others={answer.data} onClose={close} />}
      </Opener>
    </>
  );
  return (
    <Card actions={toolbar} flush>
      <Loaded answer={answer}>
        {(users) => (
          <SearchedList
            label="Users"
            rows={users}
            columns={COLUMNS}
            rowKey={(user) => user.name}
            wordsOf={(user) => [user.name, user.email, ...user.teams]}
          />
        )}
      </Loaded>
    </Card>
  );
}
