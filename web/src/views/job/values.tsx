import type { Api } from "../../api/types";
import { Card, Fact, Facts } from "../../ui/layout";
import { idLink, Links } from "./links";

/** Parameters or reported values, with all their digits. */
export function Values({ title, values }: { title: string; values: object }) {
  const entries = Object.entries(values);
  return entries.length === 0 ? null : (
    <Card title={title}>
      <Facts>
        {entries.map(([name, value]) => (
          <Fact key={name} label={name}>
            <code>{typeof value === "string" ? value : JSON.stringify(value)}</code>
          </Fact>
        ))}
      </Facts>
    </Card>
  );
}

export function Dependencies({ job }: { job: Api["Job"] }) {
  function links(needsSuccess: boolean) {
    const ids = job.dependencies
      .filter(({ needs_success }) => needs_success === needsSuccess)
      .map(({ id }) => id);
    return ids.length > 0 && <Links to={ids} link={idLink} />;
  }

  return job.dependencies.length === 0 ? null : (
    <Card title="Dependencies">
      <Facts>
        <Fact label="After the success of">{links(true)}</Fact>
        <Fact label="After any end of">{links(false)}</Fact>
      </Facts>
    </Card>
  );
}
