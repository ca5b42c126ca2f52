import type { VNode } from "preact";

import type { Row } from "./rows";
import { paint, type Painted, type Span, withMatches } from "./terminal";

interface Drawn extends Painted {
  penBefore: string;
  /** What `element` was made for. */
  marking?: string;
  element?: VNode;
}

/** Preact skips an element that it has seen before, so a scroll costs only its new rows. */
const drawnRows = new WeakMap<Row, Drawn>();

function spanElement({ text, look, isMatch }: Span) {
  if (isMatch) {
    return <mark>{text}</mark>;
  }
  if (!look) {
    return text;
  }
  const classes = [look.color && "ink", look.background && "paper", ...look.decorations];
  const style = {
    "--ink": look.color && `rgb(${look.color})`,
    "--paper": look.background && `rgb(${look.background})`,
  };
  return (
    <span data-look={classes.filter(Boolean).join(" ")} style={style}>
      {text}
    </span>
  );
}

/** Without a pen, a row keeps the colours that the rows before it gave it while they were there. */
function drawn(row: Row, pen: string | undefined): Drawn {
  let known = drawnRows.get(row);
  if (!known || (pen !== undefined && pen !== known.penBefore)) {
    known = { ...paint(row.bytes, pen), penBefore: pen ?? "" };
    drawnRows.set(row, known);
  }
  return known;
}

/** One element for each row, with `wanted` marked, and the row that holds `match` singled out. */
export function lineElements(rows: readonly Row[], wanted = "", match = -1): VNode[] {
  let pen: string | undefined;
  return rows.map((row) => {
    const line = drawn(row, pen);
    pen = line.pen;
    const isCurrent = row.start <= match && match < row.end;
    const marking = `${isCurrent} ${wanted}`;
    if (!line.element || line.marking !== marking) {
      line.marking = marking;
      line.element = (
        <span key={row.start} data-start={row.start} aria-current={isCurrent || undefined}>
          {withMatches(line.spans, wanted).map(spanElement)}
        </span>
      );
    }
    return line.element;
  });
}
