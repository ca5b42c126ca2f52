import { useLayoutEffect, useState } from "preact/hooks";

import { messageOf } from "../../api/request";
import { sentence } from "../../ui/format";

type Values = Record<string, string | boolean>;

export interface Switchable {
  /** The attributes of a checkbox, for a key from `switchesFor`. */
  bindSwitch: (key: string) => { value: boolean; onChange: (value: boolean) => void };
}

export interface Form<T extends Values> extends Switchable {
  /** As they were when the form opened. */
  first: T;
  values: T;
  /** Only these are sent, so that somebody else's change to another field stays. */
  edited: Partial<T>;
  /** The attributes of the field for that key. */
  bind: <Key extends keyof T & string>(
    key: Key,
  ) => { value: T[Key]; onChange: (value: T[Key]) => void; error?: string };
  /** Runs the action. An error that begins with the key of a text field goes beside that field. */
  submit: (action: () => Promise<unknown>) => Promise<void>;
}

/** The server names a group such as `quota` as a whole, and quotes the value that it refuses. */
function fieldFor(name: string, message: string, values: Values): string | undefined {
  const isMeant = (key: string, value: string) =>
    key === name || (key.startsWith(`${name}.`) && message.includes(`"${value.trim()}"`));
  return Object.entries(values).find(
    ([key, value]) => typeof value === "string" && isMeant(key, value),
  )?.[0];
}

export function useForm<T extends Values>(initial: T): Form<T> {
  const [first] = useState(initial);
  const [values, setValues] = useState(initial);
  const [fault, setFault] = useState<{ key: string; message: string }>();

  // In a long form, the field may be out of sight.
  useLayoutEffect(() => {
    document.querySelector<HTMLElement>("dialog [aria-invalid=true]")?.focus();
  }, [fault]);

  async function submit(action: () => Promise<unknown>): Promise<void> {
    setFault(undefined);
    try {
      await action();
    } catch (error) {
      const [, name = "", message = ""] =
        /^(?:add_|remove_)?([\w.-]+): (.*)$/s.exec(messageOf(error)) ?? [];
      const key = fieldFor(name, message, values);
      if (key === undefined) {
        throw error;
      }
      setFault({ key, message: sentence(message) });
      throw new Error("nothing was saved; see the marked field", { cause: error });
    }
  }

  const setter = (key: string) => (value: string | boolean) =>
    setValues((before) => ({ ...before, [key]: value }));
  const edited = Object.entries(values).filter(([key, value]) => value !== first[key]);
  return {
    first,
    values,
    edited: Object.fromEntries(edited) as Partial<T>,
    bind: (key) => ({
      value: values[key],
      onChange: setter(key),
      error: fault?.key === key ? fault.message : undefined,
    }),
    bindSwitch: (key) => ({ value: values[key] === true, onChange: setter(key) }),
    submit,
  };
}

/** A field as the API takes it: undefined if it was not edited, and null if it was emptied. */
export function orNull(typed: string | undefined): string | null | undefined {
  return typed === undefined ? undefined : typed.trim() || null;
}

/** Likewise. The API takes a bare number for seconds, which a person seldom means. */
export function durationOrNull(key: string, typed: string | undefined): string | null | undefined {
  if (typed !== undefined && /^\s*[\d.]+\s*$/.test(typed)) {
    throw new Error(`${key}: give it a unit, as in 30m, 12h or 7d`);
  }
  return orNull(typed);
}

/** One switch for each choice, under the keys `group.choice`. */
export function switchesFor(
  group: string,
  choices: readonly string[],
  chosen: readonly string[],
): Values {
  return Object.fromEntries(choices.map((name) => [`${group}.${name}`, chosen.includes(name)]));
}

/** The values whose keys are `group.name`, by name. */
export function groupIn(values: Partial<Values>, group: string): [string, unknown][] {
  return Object.entries(values)
    .filter(([key]) => key.startsWith(`${group}.`))
    .map(([key, value]) => [key.slice(group.length + 1), value]);
}

export function switched(values: Partial<Values>, group: string, to: boolean): string[] {
  return groupIn(values, group).flatMap(([name, value]) => (value === to ? [name] : []));
}

/** A PATCH would change the one that exists, and say nothing. */
export function newName(typed: string, taken: readonly { name: string }[]): string {
  const name = typed.trim();
  if (taken.some((other) => other.name.toLowerCase() === name.toLowerCase())) {
    throw new Error(`name: there is one called ${name} already`);
  }
  if (/^\.*$/.test(name)) {
    throw new Error("name: give it a name");
  }
  return name;
}
