import { useCaller } from "../../api/caller";
import { duration } from "../../ui/format";
import { Card, Fact, Facts } from "../../ui/layout";
import { EditUser, teamsOf } from "./users";

export function Account() {
  const { me } = useCaller();
  return (
    <Card title={me.name} actions={<EditUser user={me} />}>
      <Facts>
        <Fact label="Role">{me.admin ? "admin" : "user"}</Fact>
        <Fact label="Teams">{teamsOf(me)}</Fact>
        <Fact label="Maximum time">{me.max_time === null ? "none" : duration(me.max_time)}</Fact>
        <Fact label="E-mail address">{me.email ?? "none; an admin sets it"}</Fact>
        <Fact label="Notified on">{me.notify.join(", ") || "what each job asks for"}</Fact>
      </Facts>
    </Card>
  );
}
