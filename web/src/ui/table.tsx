import type { ComponentChildren } from "preact";

import { Icon } from "./icon";

export interface Column<Row> {
  title: string;
  /** Takes the title's place in the head, which then only screen readers get. */
  head?: ComponentChildren;
  cell: (row: Row) => ComponentChildren;
  /** Any of `number`, `prose` (wraps), `buttons`, `mono`, `muted`, and `wide-only` (not on a phone). */
  class?: string;
  /** What the column sorts by, if it does. */
  sortKey?: string;
}

/** A column's key, with `-` before it for descending order. */
export interface Sorting {
  value: string;
  onChange: (value: string) => void;
}

interface TableProps<Row> {
  label: string;
  columns: readonly (Column<Row> | false)[];
  rows: readonly Row[];
  rowKey: (row: Row) => string | number;
  isSelected?: (row: Row) => boolean;
  sorting?: Sorting;
}

function Head<Row>({ column, sorting }: { column: Column<Row>; sorting?: Sorting }) {
  const { sortKey, title } = column;
  const classes = column.class?.replace("mono", "");
  if (!sorting || sortKey === undefined) {
    const isSilent = column.class?.includes("buttons");
    return (
      <th scope="col" class={classes}>
        {column.head ?? <span class={isSilent ? "visually-hidden" : undefined}>{title}</span>}
      </th>
    );
  }
  const isAscending = sorting.value === sortKey;
  const isSorted = isAscending || sorting.value === `-${sortKey}`;
  const direction = isAscending ? "ascending" : "descending";
  return (
    <th scope="col" class={classes} aria-sort={isSorted ? direction : undefined}>
      <button
        class="sorter"
        onClick={() => sorting.onChange(isAscending ? `-${sortKey}` : sortKey)}
      >
        {title}
        {isSorted && <Icon name={isAscending ? "up" : "down"} />}
      </button>
    </th>
  );
}

/** Draws every row that it is given, so a long list needs a `Pager`. */
export function Table<Row>({ label, columns, rows, rowKey, isSelected, sorting }: TableProps<Row>) {
  const shown = columns.filter((column) => column !== false);
  return (
    <div class="table-frame" tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map((column, index) => (
              <Head key={index} column={column} sorting={sorting} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} class={isSelected?.(row) ? "selected" : undefined}>
              {shown.map((column, index) => (
                <td key={index} class={column.class}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
