// Stores a file from this computer in a bucket.
import { useState } from "preact/hooks";
import { api } from "../../lib/api";
import { words } from "../../lib/i18n";
import { path } from "../../lib/url";
import { FileField, FormDialog, TextField } from "../../ui";

export const t = words({
  title: ["Upload a file", "Загрузить файл"],
  upload: ["Upload", "Загрузить"],
  done: ["The file is stored", "Файл сохранён"],
  file: ["File", "Файл"],
  key: ["Key", "Ключ"],
  keyHint: [
    "It may have slashes. A file with the same key is replaced, and keeps its link.",
    "Может содержать косые черты. Файл с тем же ключом будет заменён, ссылка сохранится.",
  ],
});

export const filePath = (bucket: string, key: string) => path`/buckets/${bucket}/files/${key}`;

/** The key starts as the file's name, after the `folder`. */
export function Upload(props: { bucket: string; folder: string; onClose: () => void }) {
  const [file, setFile] = useState<File>();
  const [typed, setTyped] = useState<string>();
  const key = typed ?? props.folder + (file?.name ?? "");
  return (
    <FormDialog
      title={t.title}
      action={t.upload}
      done={t.done}
      onClose={props.onClose}
      run={() => api.put(`${filePath(props.bucket, key)}/content`, file)}
    >
      <FileField label={t.file} onChange={setFile} />
      <TextField label={t.key} hint={t.keyHint} value={key} onChange={setTyped} required />
    </FormDialog>
  );
}
