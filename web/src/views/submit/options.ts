import { SECRET_PREFIX, type Values } from "./draft";
import type { FieldSpec } from "./fields";
import { PARAM_PREFIX, withPlainCommas } from "./parameters";
import { commandIn, splitWords } from "./words";

/** By the keys of a job file. The request and the command line are both made from these. */
export type Options = Record<string, string | boolean | string[]>;

function linesIn(text: string): string[] {
  return text.split("\n").filter((line) => line.trim() !== "");
}

function optionFor(field: FieldSpec, text: string, initial: string): Options[string] | undefined {
  switch (field.kind) {
    case "switch":
      return text === "true";
    case "off":
      return text === "true" ? false : undefined;
    case "script":
      return commandIn(text.trim());
    case "arguments":
      return splitWords(text.trim()).words;
    case "lines":
      // These add to what an earlier job has, unless that is taken away first.
      return [...(initial && field.cleared ? [field.cleared] : []), ...linesIn(text)];
    default:
      return text.trim() || (initial ? field.cleared : undefined);
  }
}

/** `NAME=VALUE`, for `param` or `secret`. */
function entryFor(field: FieldSpec, text: string): [string, string] {
  const [key = "", name = ""] = field.key.split(".");
  // The command line takes a secret from the variable of that name.
  const shownName = key === "secret" ? name.toUpperCase() : name;
  const value = field.kind === "switch" ? String(text === "true") : text;
  return [key, `${shownName}=${field.isLiteral ? withPlainCommas(value) : value}`];
}

/** The options for what differs from `initial`, which the server knows already. */
export function optionsFrom(
  fields: FieldSpec[],
  values: Values,
  initial: Values,
  usualGpus: string,
): Options {
  const options: Options = {};
  function add(key: string, option: Options[string] | undefined): void {
    const earlier = options[key];
    if (Array.isArray(option) && Array.isArray(earlier)) {
      earlier.push(...option);
    } else if (Array.isArray(option) ? option.length > 0 : option !== undefined) {
      options[key] = option as Options[string];
    }
  }

  for (const field of fields) {
    const before = initial[field.key] ?? "";
    const text = values[field.key] ?? "";
    const isUnsetSwitch = field.kind === "switch" && field.isRequired && before === "";
    if (text === before && !isUnsetSwitch) {
      continue;
    }
    if (field.key.startsWith(PARAM_PREFIX) || field.key.startsWith(SECRET_PREFIX)) {
      const [key, entry] = entryFor(field, text);
      add(key, [entry]);
    } else {
      add(field.key, optionFor(field, text, before));
    }
  }
  return withGpuType(options, values, usualGpus);
}

/** Two fields make the one option. */
function withGpuType(
  { gpu_type: changedType, ...options }: Options,
  values: Values,
  usualGpus: string,
): Options {
  if (changedType === undefined && options.gpus === undefined) {
    return options;
  }
  const count = values.gpus?.trim() || usualGpus || (values.gpu_type ? "1" : "0");
  return { ...options, gpus: values.gpu_type ? `${values.gpu_type}:${count}` : count };
}
