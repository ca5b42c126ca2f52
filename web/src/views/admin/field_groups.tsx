import type { ComponentChildren } from "preact";

import { Checkbox } from "../../ui/fields";
import { spaced } from "../../ui/format";
import type { Switchable } from "./form";

export function Group({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <fieldset>
      <legend>{title}</legend>
      {children}
    </fieldset>
  );
}

interface SwitchesProps {
  form: Switchable;
  group: string;
  choices: readonly string[];
  labelOf?: (choice: string) => string;
}

/** The checkboxes for `switchesFor`. */
export function Switches({ form, group, choices, labelOf = spaced }: SwitchesProps) {
  return (
    <div class="admin-checks">
      {choices.map((choice) => (
        <Checkbox key={choice} label={labelOf(choice)} {...form.bindSwitch(`${group}.${choice}`)} />
      ))}
    </div>
  );
}
