// The columns of a queue's messages. Each shows the start of its body, in its own character set.
import { formatSize } from "../../../lib/format";
import { words } from "../../../lib/i18n";
import { href, place } from "../../../lib/router";
import { type Column, Time } from "../../../ui";
import { bodyOfMessage } from "../../../ui/body/body";
import { charsetOf, decode, looksBinary } from "../../../ui/body/charset";
import { type State, terms } from "../queue";
import { type Entry, type Message, messageWords, titleOf } from "./message";

const t = words({
  pick: ["Pick", "Выбрать"],
  binary: ["Binary data", "Двоичные данные"],
});

export interface Picking {
  picked: number[];
  toggle: (sequence: number) => void;
}

function startOf(message: Message): string {
  const body = bodyOfMessage(message);
  const text = decode(body, charsetOf(body).charset);
  return looksBinary(text) ? t.binary : text;
}

function Lead({ entry, picking }: { entry: Entry; picking: Picking | undefined }) {
  const { sequence } = entry;
  // The link keeps the filters, for the way back.
  const { path, query } = place.value;
  return (
    <div class="message-lead">
      {picking && (
        <input
          type="checkbox"
          aria-label={`${t.pick}: ${titleOf(entry)}`}
          checked={picking.picked.includes(sequence)}
          onChange={() => picking.toggle(sequence)}
        />
      )}
      <div class="grow">
        <a href={href(`${path}/${sequence}`, query)}>{titleOf(entry)}</a>
        <code class="message-start">{entry.damaged ? messageWords.damaged : startOf(entry)}</code>
      </div>
    </div>
  );
}

/** A column that is empty for a damaged message. */
function readable<T>(show: (message: Message) => T) {
  return (entry: Entry) => (entry.damaged ? undefined : show(entry));
}

function timeColumn(title: string, field: "arrived_at" | "due_at"): Column<Entry> {
  return {
    title,
    cell: readable(({ [field]: at }) => at && <Time at={at} />),
    csv: readable(({ [field]: at }) => at && new Date(at).toISOString()),
  };
}

export function columnsFor(
  state: State,
  wordCause: (cause: string) => string,
  picking: Picking | undefined,
): Column<Entry>[] {
  const causeOf = readable(({ cause }) => cause && wordCause(cause));
  const hasFailed = state === "parked" || state === "delayed";
  return [
    {
      title: messageWords.message,
      cell: (entry) => <Lead {...{ entry, picking }} />,
      csv: titleOf,
    },
    ...(hasFailed ? [{ title: terms.cause, prose: true, cell: causeOf, csv: causeOf }] : []),
    timeColumn(messageWords.arrived, "arrived_at"),
    ...(state === "delayed" ? [timeColumn(messageWords.due, "due_at")] : []),
    {
      title: messageWords.size,
      numeric: true,
      minor: true,
      cell: readable(({ payload_bytes }) => formatSize(payload_bytes)),
      csv: readable(({ payload_bytes }) => payload_bytes),
    },
  ];
}
