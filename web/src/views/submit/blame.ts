import type { ApiError } from "../../api/request";
import { sentence } from "../../ui/format";
import { SECRET_PREFIX } from "./draft";
import type { FieldSpec } from "./fields";
import { PARAM_PREFIX } from "./parameters";

/** The field that a refusal names, if the form has it. */
export function fieldBlamed(refusal: ApiError | undefined, fields: FieldSpec[]) {
  const named = refusal?.problem?.field ?? "";
  const keys = named.startsWith(PARAM_PREFIX)
    ? [named, named.replace(PARAM_PREFIX, SECRET_PREFIX), "param"]
    : [named];
  return keys.map((key) => fields.find((field) => field.key === key)).find(Boolean);
}

/** Beside its field, a message need not begin with that field's key. */
export function messageBeside(field: FieldSpec, refusal: ApiError): string {
  const prefix = `${field.key}: `;
  const { message } = refusal;
  if (field.key.includes(".")) {
    return message;
  }
  return sentence(message.startsWith(prefix) ? message.slice(prefix.length) : message);
}
