import { Checkbox, SelectField, TextField } from "../../ui/fields";
import { SECRET_PREFIX } from "./draft";
import type { FieldSpec } from "./fields";

interface OptionFieldProps {
  field: FieldSpec;
  value: string;
  /** What holds while it is empty. */
  usual: string;
  error?: string;
  onChange: (value: string) => void;
}

const ROWS: Partial<Record<string, number>> = { script: 3, lines: 2, arguments: 1 };

function Switch({ field, value, error, onChange }: OptionFieldProps) {
  const note = error ?? field.hint;
  return (
    <div class="field">
      <Checkbox
        label={field.label}
        value={value === "true"}
        onChange={(isOn) => onChange(String(isOn))}
      />
      {note && <div class={error ? "field-note error" : "field-note"}>{note}</div>}
    </div>
  );
}

function Control(props: OptionFieldProps) {
  const { field, value, usual, error, onChange } = props;
  const common = { label: field.label, hint: field.hint, value, error, onChange };
  if (field.kind === "switch" || field.kind === "off") {
    return <Switch {...props} />;
  }
  if (field.choices) {
    return <SelectField {...common} choices={field.choices} />;
  }
  const rows = ROWS[field.kind ?? ""];
  return (
    <>
      <TextField
        {...common}
        placeholder={usual || (field.example ?? (field.isRequired ? "required" : undefined))}
        type={field.key.startsWith(SECRET_PREFIX) ? "password" : "text"}
        rows={rows && Math.min(Math.max(rows, value.split("\n").length), 16)}
      />
      {field.slider && (
        <input
          type="range"
          aria-label={`Slide ${field.label}`}
          {...field.slider}
          value={value || field.slider.min}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
    </>
  );
}

export function OptionField(props: OptionFieldProps) {
  const { key, kind } = props.field;
  return (
    <div class="submit-option" data-key={key} data-kind={kind}>
      <Control {...props} />
    </div>
  );
}
