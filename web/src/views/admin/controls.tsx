import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { queryValue, setQuery } from "../../shell/location";
import { Dialog } from "../../ui/dialog";
import { Empty } from "../../ui/feedback";
import { Checkbox, SearchBox } from "../../ui/fields";
import { spaced } from "../../ui/format";
import { Icon } from "../../ui/icon";
import { PAGE_SIZE, pageOffset, Pager } from "../../ui/pager";
import { type Column, Table } from "../../ui/table";
import type { Form } from "./form";

interface OpenerProps {
  label: string;
  /** What a button in a row acts on. Without it, the button makes something new. */
  subject?: string;
  isDangerous?: boolean;
  children: (close: () => void) => ComponentChildren;
}

/** A button, and the dialog that it opens. */
export function Opener({ label, subject, isDangerous, children }: OpenerProps) {
  const [isOpen, setOpen] = useState(false);
  const look = subject ? `compact${isDangerous ? " danger" : ""}` : "primary";
  return (
    <>
      <button
        class={`button ${look}`}
        aria-label={subject && `${label} ${subject}`}
        onClick={() => setOpen(true)}
      >
        {!subject && <Icon name="plus" />}
        {label}
      </button>
      {isOpen && children(() => setOpen(false))}
    </>
  );
}

interface DestroyProps {
  label: string;
  subject: string;
  onConfirm: () => Promise<unknown>;
  /** What follows from it. */
  children: ComponentChildren;
}

export function Destroy({ label, subject, onConfirm, children }: DestroyProps) {
  return (
    <Opener label={label} subject={subject} isDangerous>
      {(close) => (
        <Dialog
          title={`${label} ${subject}?`}
          confirm={`${label} it`}
          isDangerous
          onConfirm={onConfirm}
          onClose={close}
        >
          <p>{children}</p>
        </Dialog>
      )}
    </Opener>
  );
}

export function Group({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <fieldset>
      <legend>{title}</legend>
      {children}
    </fieldset>
  );
}

interface SwitchesProps {
  form: Form<Record<string, string | boolean>>;
  group: string;
  choices: readonly string[];
  labelOf?: (choice: string) => string;
}

/** The checkboxes for `switchesFor`. */
export function Switches({ form, group, choices, labelOf = spaced }: SwitchesProps) {
  return (
    <div class="admin-checks">
      {choices.map((choice) => {
        const { value, onChange } = form.bind(`${group}.${choice}`);
        return (
          <Checkbox
            key={choice}
            label={labelOf(choice)}
            value={value === true}
            onChange={onChange}
          />
        );
      })}
    </div>
  );
}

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
