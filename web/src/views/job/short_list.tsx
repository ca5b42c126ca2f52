import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { number } from "../../ui/format";
import { Card } from "../../ui/layout";
import { type Column, Table } from "../../ui/table";

const SHOWN_AT_FIRST = 12;
const SHOWN_PER_CLICK = 100;

interface ShortListProps<T> {
  title: string;
  items: readonly T[];
  children: (shown: readonly T[]) => ComponentChildren;
}

/** A card with the first items of a list that may hold thousands, and none for an empty list. */
export function ShortList<T>({ title, items, children }: ShortListProps<T>) {
  const [count, setCount] = useState(SHOWN_AT_FIRST);
  return items.length === 0 ? null : (
    <Card title={title} flush>
      {children(items.slice(0, count))}
      {items.length > count && (
        <div class="row pager">
          <span class="muted">
            {number(count)} of {number(items.length)}
          </span>
          <button class="button compact" onClick={() => setCount(count + SHOWN_PER_CLICK)}>
            Show more
          </button>
        </div>
      )}
    </Card>
  );
}

interface ShortTableProps<Row> {
  title: string;
  columns: readonly (Column<Row> | false)[];
  rows: readonly Row[];
  rowKey: (row: Row) => string | number;
}

export function ShortTable<Row>({ title, columns, rows, rowKey }: ShortTableProps<Row>) {
  return (
    <ShortList title={title} items={rows}>
      {(shown) => <Table label={title} columns={columns} rows={shown} rowKey={rowKey} />}
    </ShortList>
  );
}
