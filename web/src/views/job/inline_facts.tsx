import type { ComponentChildren } from "preact";

import { Fact } from "../../ui/layout";

export type InlineFact = [label: string, value: ComponentChildren];

/** Short facts side by side, where a line for each would be mostly empty. */
export function InlineFacts({ facts }: { facts: InlineFact[] }) {
  return (
    <dl class="job-facts">
      {facts.map(([label, value]) => (
        <div key={label}>
          <Fact label={label}>{value}</Fact>
        </div>
      ))}
    </dl>
  );
}
