import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";

interface Labelled {
  label: string;
  hint?: ComponentChildren;
  error?: string;
}

interface Editable<T> {
  value: T;
  onChange: (value: T) => void;
}

interface ControlAttributes {
  id: string;
  "aria-invalid": boolean;
  "aria-describedby": string | undefined;
}

export interface Choice<T extends string> {
  value: T;
  label: string;
}

/** A label above any control, and a hint or an error below it. */
export function Field({
  label,
  hint,
  error,
  children,
}: Labelled & { children: (attributes: ControlAttributes) => ComponentChildren }) {
  const id = useId();
  const note = error ?? hint;
  const noteId = note ? `${id}-note` : undefined;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-invalid": error !== undefined, "aria-describedby": noteId })}
      {note && (
        <div id={noteId} class={error ? "field-note error" : "field-note"}>
          {note}
        </div>
      )}
    </div>
  );
}

interface TextFieldProps extends Labelled, Editable<string> {
  placeholder?: string;
  type?: "text" | "password" | "date" | "month";
  required?: boolean;
  /** Makes it a box of several lines, in a fixed-width font. */
  rows?: number;
}

export function TextField({
  value,
  onChange,
  placeholder,
  type = "text",
  required,
  rows,
  ...labelled
}: TextFieldProps) {
  const common = {
    value,
    placeholder,
    required,
    spellcheck: false,
    autocapitalize: "off",
    autocomplete: "off",
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  } as const;
  return (
    <Field {...labelled}>
      {(attributes) =>
        rows ? (
          <textarea class="mono" rows={rows} {...common} {...attributes} />
        ) : (
          <input type={type} {...common} {...attributes} />
        )
      }
    </Field>
  );
}

type ChoiceProps<T extends string> = Editable<T> & { label: string; choices: readonly Choice<T>[] };

/** For a toolbar, where the chosen words stand for the label. */
export function Select<T extends string>({
  label,
  value,
  onChange,
  choices,
  ...attributes
}: ChoiceProps<T> & Partial<ControlAttributes>) {
  const isListed = choices.some((choice) => choice.value === value);
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as T)}
      {...attributes}
    >
      {!isListed && <option value={value}>{value}</option>}
      {choices.map((choice) => (
        <option key={choice.value} value={choice.value}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}

export function SelectField<T extends string>({
  hint,
  error,
  ...select
}: ChoiceProps<T> & Labelled) {
  return (
    <Field label={select.label} hint={hint} error={error}>
      {(attributes) => <Select {...select} {...attributes} />}
    </Field>
  );
}

export function Segmented<T extends string>({ label, value, onChange, choices }: ChoiceProps<T>) {
  return (
    <div class="segmented" role="group" aria-label={label}>
      {choices.map((choice) => (
        <button
          key={choice.value}
          type="button"
          aria-pressed={choice.value === value}
          onClick={() => onChange(choice.value)}
        >
          {choice.label}
        </button>
      ))}
    </div>
  );
}

export function Checkbox({ label, value, onChange }: Editable<boolean> & { label: string }) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={value}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {label}
    </label>
  );
}

const TYPING_PAUSE_MS = 200;

/** Reports its text when the typing pauses. The key `/` leads to a page's first one. */
export function SearchBox({ label, value, onChange }: Editable<string> & { label: string }) {
  const [typed, setTyped] = useState<string>();
  const report = useRef(onChange);
  report.current = onChange;
  useEffect(() => {
    if (typed === undefined) {
      return undefined;
    }
    const pause = setTimeout(() => {
      report.current(typed);
      setTyped(undefined);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(pause);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={typed ?? value}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof Element && event.target.matches("input, textarea, select");
  const search = document.querySelector<HTMLElement>("main input[type=search]");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey && search) {
    event.preventDefault();
    search.focus();
  }
});
