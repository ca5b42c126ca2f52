import type { Api } from "../../api/types";
import { Card, Fact, Facts } from "../../ui/layout";
import { optionText } from "../submit/option_text";
import { InlineFacts } from "./inline_facts";
import { idLink, Links } from "./links";

/** Parameters or reported values, with all their digits. */
export function ValueFacts({ values }: { values: object }) {
  return (
    <InlineFacts
      facts={Object.entries(values).map(([name, value]) => [
        name,
        <code key={name}>{optionText(value)}</code>,
      ])}
    />
  );
}

export function Parameters({ job }: { job: Api["Job"] }) {
  return Object.keys(job.params).length === 0 ? null : (
    <Card title="Parameters">
      <ValueFacts values={job.params} />
    </Card>
  );
}

export function DependencyFacts({ dependencies }: Pick<Api["Job"], "dependencies">) {
  function links(needsSuccess: boolean) {
    const ids = dependencies
      .filter(({ needs_success }) => needs_success === needsSuccess)
      .map(({ id }) => id);
    return ids.length > 0 && <Links to={ids} link={idLink} />;
  }

  return (
    <>
      <Fact label="After the success of">{links(true)}</Fact>
      <Fact label="After any end of">{links(false)}</Fact>
    </>
  );
}

export function Dependencies({ job }: { job: Api["Job"] }) {
  return job.dependencies.length === 0 ? null : (
    <Card title="Dependencies">
      <Facts>
        <DependencyFacts dependencies={job.dependencies} />
      </Facts>
    </Card>
  );
}
