import type { Api } from "../../api/types";
import { storedSignal } from "./stored_signal";

export interface Upload {
  name: string;
  text: string;
  /** Its bytes, which are sent until it is edited, so that the server reads just what a shell would. */
  base64?: string;
}

const PASTED: Upload = { name: "job.yaml", text: "" };

/** The job file, and then the files that it names. */
export const uploads = storedSignal<[Upload, ...Upload[]]>("corq.uploads", [PASTED]);

/** It only holds the job file's place. */
export function isBlank({ name, text }: Upload): boolean {
  return name === PASTED.name && text === "";
}

/** The server's limit for a table, which spares the page from reading a data set dropped by mistake. */
const LARGEST_FILE = 4 * 2 ** 20;

function readAs(file: File, method: "readAsText" | "readAsDataURL"): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read`));
    reader[method](file);
  });
}

async function read(file: File): Promise<Upload> {
  if (file.size > LARGEST_FILE) {
    throw new Error(`${file.name} is larger than 4 MiB`);
  }
  const base64 = (await readAs(file, "readAsDataURL")).split(",")[1] ?? "";
  return { name: file.name, text: await readAs(file, "readAsText"), base64 };
}

/** A new file that no other names, and that is no table, takes the place of the job file. */
export async function addUploads(files: File[]): Promise<void> {
  const added = await Promise.all(files.map(read));
  const [present] = uploads.value;
  const kept = uploads.value.filter((old) => !added.some((file) => file.name === old.name));
  const all = [...added, ...kept];
  const isNamed = (file: Upload) =>
    all.some((other) => other !== file && other.text.includes(file.name));
  const main =
    added.find((file) => !isNamed(file) && !/\.[ct]sv$/i.test(file.name)) ??
    added.find((file) => file.name === present.name) ??
    present;
  const others = all.filter((file) => file !== main && (file !== present || isNamed(file)));
  uploads.value = [main, ...others.filter((file) => !isBlank(file))];
}

export function editUpload(name: string, text: string): void {
  const edit = (file: Upload) => (file.name === name ? { name, text } : file);
  const [main, ...others] = uploads.value;
  uploads.value = [edit(main), ...others.map(edit)];
}

export function removeUpload(name: string): void {
  const [main, ...others] = uploads.value;
  uploads.value =
    main.name === name ? [PASTED] : [main, ...others.filter((file) => file.name !== name)];
}

export function forRequest({ name, text, base64 }: Upload): Api["Upload"] {
  return { name, content: base64 === undefined ? text : { base64 } };
}
