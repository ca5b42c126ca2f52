import type { ComponentChildren } from "preact";

import { Checkbox } from "../../ui/fields";
import { spaced } from "../../ui/format";
import type { Form } from "./form";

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
