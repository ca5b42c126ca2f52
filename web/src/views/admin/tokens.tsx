import { useState } from "preact/hooks";

import { useCaller } from "../../api/caller";
import { change } from "../../api/change";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { Badge } from "../../ui/badges";
import { CommandLine } from "../../ui/command_line";
import { Dialog } from "../../ui/dialog";
import { Loaded } from "../../ui/feedback";
import { TextField } from "../../ui/fields";
import { NOTHING } from "../../ui/format";
import { Card } from "../../ui/layout";
import type { Column } from "../../ui/table";
import { now, When } from "../../ui/time";
import { durationOrNull, orNull, useForm } from "./form";
import { Destroy, Opener } from "./opener";
import { Search, SearchedList } from "./searched_list";

type Token = Api["Token"];

function NewToken({ onMade, onClose }: { onMade: (token: Token) => void; onClose: () => void }) {
  const { me } = useCaller();
  const form = useForm({ name: "", expires: "", user: me.name });

  async function make(): Promise<void> {
    const { name, expires, user } = form.values;
    const body = { name: orNull(name), expires: durationOrNull("expires", expires), user };
    onMade(await change<Token>("POST", "/tokens", body));
  }

  return (
    <Dialog
      title="New token"
      confirm="Make it"
      onConfirm={() => form.submit(make)}
      onClose={onClose}
    >
      <p class="muted">
        Whoever has a token can run jobs as its user, from any machine that reaches the server.
      </p>
      <TextField label="Name" placeholder="laptop" {...form.bind("name")} />
      <div class="fields">
        <TextField
          label="Expires after"
          placeholder="never"
          hint="Such as 90d."
          {...form.bind("expires")}
        />
        {me.admin && <TextField label="User" required {...form.bind("user")} />}
      </div>
    </Dialog>
  );
}

function Secret({ token, onClose }: { token: Token; onClose: () => void }) {
  return (
    <Dialog title={`Token ${token.id} for ${token.user}`} onClose={onClose}>
      <p>
        Copy it now, since it is not shown again. Commands take it as <code>CORQ_TOKEN</code>.
      </p>
      <CommandLine command={token.secret ?? ""} label="Copy the token" />
    </Dialog>
  );
}

function Expiry({ at }: { at: string | null }) {
  if (at === null) {
    return <>never</>;
  }
  return Date.parse(at) <= now() ? <Badge tone="bad">expired</Badge> : <When at={at} />;
}

function Revoke({ token: { id, user, session } }: { token: Token }) {
  const revoke = () => change("DELETE", `/tokens/${id}`);
  return (
    <Destroy label="Revoke" subject={`${session ? "session" : "token"} ${id}`} onConfirm={revoke}>
      {session
        ? `That browser of ${user}'s is signed out, even if it is this one.`
        : "It stops working at once, and so do the tokens and sessions that were made with it."}
    </Destroy>
  );
}

function nameOf({ session, name }: Token) {
  return session ? <Badge>browser session</Badge> : (name ?? NOTHING);
}

const COLUMNS: Column<Token>[] = [
  { title: "Name", cell: nameOf },
  { title: "ID", class: "mono wide-only", cell: (token) => token.id },
  { title: "User", cell: (token) => token.user },
  { title: "Made", class: "wide-only", cell: (token) => <When at={token.created_at} /> },
  { title: "Expires", class: "wide-only", cell: (token) => <Expiry at={token.expires_at} /> },
  { title: "Actions", class: "buttons", cell: (token) => <Revoke token={token} /> },
];

/** It is never empty: this browser's session is among them. */
export function Tokens() {
  const answer = useApi<Token[]>("/tokens", { periodMs: 1_000 });
  const [made, setMade] = useState<Token>();
  const toolbar = (
    <>
      <Search label="Find a token" />
      <Opener label="New token">{(close) => <NewToken onMade={setMade} onClose={close} />}</Opener>
    </>
  );
  return (
    <Card actions={toolbar} flush>
      <Loaded answer={answer}>
        {(tokens) => (
          <SearchedList
            label="Tokens"
            rows={[...tokens].reverse()}
            columns={COLUMNS}
            rowKey={(token) => token.id}
            wordsOf={(token) => [
              token.id,
              token.user,
              token.session ? "browser session" : token.name,
            ]}
          />
        )}
      </Loaded>
      {made && <Secret token={made} onClose={() => setMade(undefined)} />}
    </Card>
  );
}
