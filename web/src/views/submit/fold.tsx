import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { Badge } from "../../ui/badges";
import { Icon } from "../../ui/icon";

interface FoldProps {
  title: string;
  /** How many of its fields have a value. With any, it starts open. */
  filled: number;
  hasError: boolean;
  children: ComponentChildren;
}

/** Opens for an error, and leaves it to the user to close. */
export function Fold({ title, filled, hasError, children }: FoldProps) {
  const details = useRef<HTMLDetailsElement>(null);
  const startsOpen = useRef(filled > 0);
  useLayoutEffect(() => {
    if (details.current && (hasError || startsOpen.current)) {
      details.current.open = true;
    }
    startsOpen.current = false;
  }, [hasError]);
  return (
    <details class="submit-option-fold" ref={details}>
      <summary>
        <Icon name="right" />
        {title}
        {filled > 0 && <Badge tone={hasError ? "bad" : "accent"}>{filled} set</Badge>}
      </summary>
      {children}
    </details>
  );
}
