import type { Api } from "../../api/types";
import { SECRET_PREFIX, type Values } from "./draft";
import type { FieldSpec } from "./fields";

type Parameter = Api["Template"]["parameters"][number];

export const PARAM_PREFIX = "param.";

/** The server would take them for a list of values. */
export function withPlainCommas(value: string): string {
  return value.replaceAll(",", "\\,");
}

function describeBounds({ type, min, max }: Parameter): string {
  const kind = { int: "A whole number", float: "A number" }[type as string];
  const bounds = [min !== null && ` from ${min}`, max !== null && ` up to ${max}`];
  return kind ? `${kind}${bounds.filter(Boolean).join("")}` : "";
}

export function fieldForParameter(parameter: Parameter): FieldSpec {
  const { name, type, min, max, description } = parameter;
  const field = { key: PARAM_PREFIX + name, label: name, hint: description };
  const isRequired = parameter.default === null;
  if (type === "secret") {
    return { ...field, key: SECRET_PREFIX + name, isRequired };
  }
  if (type === "bool") {
    return { ...field, kind: "switch", isRequired };
  }
  if (parameter.choices.length > 0) {
    const choices = parameter.choices.map((value) => ({ value, label: value }));
    const unchosen = isRequired ? [{ value: "", label: "Choose…" }] : [];
    return { ...field, isRequired, isLiteral: true, choices: [...unchosen, ...choices] };
  }
  return {
    ...field,
    isRequired,
    hint: [description, describeBounds(parameter)].filter(Boolean).join(" · "),
    isLiteral: type === "string",
    slider: type === "int" && min !== null && max !== null ? { min, max } : undefined,
  };
}

export function defaultsOf(parameters: Parameter[]): Values {
  return Object.fromEntries(
    parameters.map((parameter) => [PARAM_PREFIX + parameter.name, parameter.default ?? ""]),
  );
}
