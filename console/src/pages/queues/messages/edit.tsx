// Mending a parked message and replaying it. Only what was changed is sent, so the rest stays
// byte for byte, and a body keeps its character set.
import { useMemo, useState } from "preact/hooks";
import { FileButton } from "../../../editor/file_button";
import { api, ApiError } from "../../../lib/api";
import { formatSize } from "../../../lib/format";
import { words } from "../../../lib/i18n";
import { common } from "../../../lib/words";
import { Button, CheckField, FormDialog, Notice, type Pairs, PairsField } from "../../../ui";
import { TextField } from "../../../ui";
import { bodyOfMessage, toBase64 } from "../../../ui/body/body";
import { editableText } from "../../../ui/body/charset";
import { textOf } from "../../../ui/body/properties";
import { nouns } from "../../broker/names";
import { type FieldTable, tableOf } from "../../broker/table_field";
import { outdatedWords } from "../jobs/dialog";
import { type QueueName, queuePath } from "../queue";
import { isVersioned, type Message, messageWords } from "./message";

const t = words({
  title: ["Edit and replay", "Исправить и повторить"],
  about: [
    "The message as it is now will be kept among the queue’s originals.",
    "Сообщение в нынешнем виде сохранится среди оригиналов очереди.",
  ],
  done: ["The message is edited and replayed", "Сообщение исправлено и отправлено повторно"],
  charset: [
    (name: string) => `It is saved in ${name}, as it came.`,
    (name: string) => `Сохраняется в исходной кодировке ${name}.`,
  ],
  lacks: [
    (charset: string, sign: string) => `${charset} has no “${sign}”.`,
    (charset: string, sign: string) => `В кодировке ${charset} нет символа «${sign}».`,
  ],
  notText: [
    "This body cannot be edited here without harm: it is binary, too long, or has mixed line " +
      "ends. Download it, mend it, and choose the file.",
    "Это тело нельзя править здесь без потерь: оно двоичное, слишком длинное или с разными " +
      "концами строк. Скачайте его, исправьте и выберите файл.",
  ],
  replaced: ["The body will be replaced by", "Тело будет заменено файлом"],
});

/** The new values, with null for one that is removed. One that was not a text keeps a type. */
function changesTo(headers: FieldTable, pairs: Pairs): FieldTable {
  const old = new Map(Object.entries(headers));
  const changes = new Map<string, unknown>([...old.keys()].map((name) => [name, null]));
  for (const [name, text] of pairs.filter(([name]) => name)) {
    if (old.has(name) && textOf(old.get(name)) === text) {
      changes.delete(name);
    } else {
      const isText = typeof (old.get(name) ?? "") === "string";
      changes.set(name, isText ? text : tableOf([[name, text]])[name]);
    }
  }
  return Object.fromEntries(changes);
}

interface EditProps {
  queue: QueueName;
  message: Message;
  onDone: () => void;
  onClose: () => void;
}

export function EditDialog({ queue, message, onDone, onClose }: EditProps) {
  const { headers = {} } = message.properties;
  const editable = useMemo(() => editableText(bodyOfMessage(message)), [message]);
  const [text, setText] = useState(editable?.text ?? "");
  const [file, setFile] = useState<File>();
  const [pairs, setPairs] = useState<Pairs>(
    Object.entries(headers).map(([name, value]) => [name, textOf(value)]),
  );
  const [evenOutdated, setEvenOutdated] = useState(false);

  const newBody = async () => {
    if (file) {
      return new Uint8Array(await file.arrayBuffer());
    }
    const written = editable && text !== editable.text ? editable.write(text) : undefined;
    if (written && "lacks" in written) {
      throw new ApiError(400, t.lacks(editable?.charset ?? "", written.lacks), "/payload");
    }
    return written;
  };
  const replay = async () => {
    const bytes = await newBody();
    await api.post(`${queuePath(queue)}/messages/${message.sequence}/replay`, {
      ...(bytes && { payload: toBase64(bytes), payload_encoding: "base64" }),
      headers: changesTo(headers, pairs),
      even_outdated: evenOutdated,
    });
    onDone();
  };
  const keep = (
    <Button small onClick={() => setFile(undefined)}>
      {common.remove}
    </Button>
  );
  return (
    <FormDialog title={t.title} action={t.title} run={replay} done={t.done} wide onClose={onClose}>
      <p class="muted">{t.about}</p>
      {file ? (
        <Notice tone="info" action={keep}>
          {t.replaced} {file.name} ({formatSize(file.size)})
        </Notice>
      ) : editable ? (
        <TextField
          label={messageWords.body}
          hint={t.charset(editable.charset)}
          pointer="/payload"
          rows={12}
          mono
          value={text}
          onChange={setText}
        />
      ) : (
        <Notice tone="warn">{t.notText}</Notice>
      )}
      <div>
        <FileButton about={messageWords.body} onFile={setFile} />
      </div>
      <details class="folded">
        <summary>{`${nouns.headers} (${pairs.length})`}</summary>
        <PairsField
          label={nouns.headers}
          hideLabel
          addLabel={nouns.addHeader}
          pointer="/headers"
          value={pairs}
          onChange={setPairs}
        />
      </details>
      {isVersioned(message) && (
        <CheckField
          {...outdatedWords}
          pointer="/even_outdated"
          value={evenOutdated}
          onChange={setEvenOutdated}
        />
      )}
    </FormDialog>
  );
}
