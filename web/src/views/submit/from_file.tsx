import { useRef, useState } from "preact/hooks";

import { attempt } from "../../api/change";
import { Segmented, TextField } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { FOLDER } from "./fields";
import { SubmitForm } from "./form";
import { addUploads, editUpload, forRequest, isBlank, removeUpload, uploads } from "./uploads";
import { useEnvironmentField, useTeamField } from "./use_places";

const EXAMPLE = `name: sweep
gpus: 1
param:
  lr: [0.1, 0.01]
command: python train.py --lr {{lr}}`;

function FileEditor({ error }: { error: string | undefined }) {
  const files = uploads.value;
  const [chosen, setChosen] = useState("");
  const [isDragging, setIsDragging] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const file = files.find(({ name }) => name === chosen) ?? files[0];

  function take(list: FileList | null | undefined): void {
    const picked = [...(list ?? [])];
    void attempt(() => addUploads(picked));
  }

  const actions = (
    <>
      {!isBlank(file) && (
        <button type="button" class="button quiet" onClick={() => removeUpload(file.name)}>
          Remove
        </button>
      )}
      <button type="button" class="button" onClick={() => picker.current?.click()}>
        Choose files…
      </button>
    </>
  );
  return (
    <div
      class="submit-drop"
      data-dragging={isDragging}
      onDragOver={(event) => {
        if (event.dataTransfer?.types.includes("Files")) {
          event.preventDefault();
          setIsDragging(true);
        }
      }}
      onDragLeave={() => setIsDragging(false)}
      onDrop={(event) => {
        setIsDragging(false);
        if (event.dataTransfer?.files.length) {
          event.preventDefault();
          take(event.dataTransfer.files);
        }
      }}
    >
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget: input }) => {
          take(input.files);
          // So that the same file can be picked again, once it has changed.
          input.value = "";
        }}
      />
      <Card title="File" actions={actions}>
        <div class="stack">
          {files.length > 1 && (
            <Segmented
              label="File to show"
              value={file.name}
              onChange={setChosen}
              choices={files.map(({ name }) => ({ value: name, label: name }))}
            />
          )}
          <TextField
            label={file.name}
            rows={16}
            placeholder={EXAMPLE}
            value={file.text}
            error={error}
            hint="Paste or drop a job, a sweep, a pipeline or a JQueuer file, with the tables and pipelines that it names. A snapshot or a glob needs corq submit."
            onChange={(text) => editUpload(file.name, text)}
          />
        </div>
      </Card>
    </div>
  );
}

export function FromFile() {
  const [main, ...others] = uploads.value;
  const team = useTeamField();
  const environment = useEnvironmentField();
  const overrides = [{ ...FOLDER, hint: "In place of the file's" }, ...team.fields, environment];
  return (
    <SubmitForm
      draft="file"
      open={[{ title: "Where it runs", fields: overrides }]}
      uploads={{ file: forRequest(main), attachments: others.map(forRequest) }}
      firstStep={main.text.trim() === "" ? "Choose, drop or paste a file to go on." : undefined}
      head={(error) => <FileEditor error={error} />}
      onQueued={() => removeUpload(main.name)}
    />
  );
}
