import { queryValue, setQuery } from "../../shell/location";
import { Empty } from "../../ui/feedback";
import { SearchBox } from "../../ui/fields";
import { PAGE_SIZE, pageOffset, Pager } from "../../ui/pager";
import { type Column, Table } from "../../ui/table";

/** Keeps its text in the address, as `search`. */
export function Search({ label }: { label: string }) {
  return (
    <>
      <SearchBox
        label={label}
        value={queryValue("search")}
        onChange={(search) => setQuery({ search, page: null })}
      />
      <span class="grow" />
    </>
  );
}

interface ListProps<Row> {
  label: string;
  rows: readonly Row[];
  columns: readonly (Column<Row> | false)[];
  rowKey: (row: Row) => string;
  /** What `Search` looks through. */
  wordsOf: (row: Row) => (string | null)[];
}

/** A list that the server gives whole, searched and paged here. */
export function SearchedList<Row>({ rows, wordsOf, ...table }: ListProps<Row>) {
  const search = queryValue("search").trim().toLowerCase();
  const found = rows.filter((row) => wordsOf(row).join("\n").toLowerCase().includes(search));
  const offset = pageOffset();
  return (
    <>
      {found.length === 0 ? (
        <Empty title="Nothing matches" />
      ) : (
        <Table rows={found.slice(offset, offset + PAGE_SIZE)} {...table} />
      )}
      <Pager total={found.length} />
    </>
  );
}
