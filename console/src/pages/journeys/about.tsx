// What else is known of a message: its envelope, its route steps, its duplicates and namesakes.
import { formatDateTime, formatList } from "../../lib/format";
import { counted, words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { common } from "../../lib/words";
import { Card, type Column, Facts, LocalList, Time } from "../../ui";
import { type Arrival, type Journey, journeyHref, routeOf } from "./journey";
import type { Knowledge } from "./sentence";
import { t as shared } from "./words";

const t = words({
  about: ["About the message", "О сообщении"],
  address: ["Address", "Адрес"],
  sequence: ["Sequence number", "Порядковый номер"],
  durable: ["Kept on disk", "Хранится на диске"],
  duplicates: ["Duplicates", "Дубликаты"],
  sentAgain: counted(
    ["Sent # more time, and not stored again", "Sent # more times, and not stored again"],
    [
      "Пришёл # дубликат, он отброшен",
      "Пришло # дубликата, они отброшены",
      "Пришло # дубликатов, они отброшены",
    ],
  ),
  split: counted(
    ["split into # part", "split into # parts"],
    ["разделено на # часть", "разделено на # части", "разделено на # частей"],
  ),
  steps: ["Route steps", "Шаги маршрута"],
  converted: ["all steps done", "все шаги выполнены"],
  passedOn: ["Passed on", "Передано дальше"],
  unfollowed: ["Parts too many to follow", "Неотслеживаемых частей"],
  others: ["Other messages with this id", "Другие сообщения с этим идентификатором"],
});

/** A link to the other messages that have this value. */
function Alike({ journey, field }: { journey: Journey; field: "object_id" | "correlation_id" }) {
  const value = journey[field];
  return <a href={href("/journeys", { q: value, as: field })}>{value}</a>;
}

function lines(texts: string[]) {
  return texts.length > 0 && [...new Set(texts)].map((text) => <div key={text}>{text}</div>);
}

export function About({ known: { journey, wordCause } }: { known: Knowledge }) {
  const { events, recipients, data_type, source } = journey;
  const duplicates = events.find(({ text }) => text === "MESSAGE_DUPLICATE")?.count;
  const steps = events
    .filter(({ text }) => text === "MESSAGE_TRANSFORMED")
    .map(({ queue = "", count = 0, cause }) => {
      const outcome = cause ? wordCause(cause) : count > 1 ? t.split(count) : t.converted;
      return `${queue.replace("route:", "").replace(":", " → ")}: ${outcome}`;
    });
  const moves = recipients.flatMap(({ queue, passed_to: to, cause }) =>
    to && !routeOf(queue)
      ? `${queue} → ${formatList(to)}${cause ? ` (${wordCause(cause)})` : ""}`
      : [],
  );
  return (
    <Card title={t.about}>
      <Facts
        items={[
          [shared.source, source && <a href={href("/journeys", { source })}>{source}</a>],
          [
            shared.data_type,
            data_type && <a href={href("/journeys", { data_type })}>{data_type}</a>,
          ],
          [shared.object_id, journey.object_id && <Alike journey={journey} field="object_id" />],
          [
            shared.correlation_id,
            journey.correlation_id && <Alike journey={journey} field="correlation_id" />,
          ],
          [shared.arrived, formatDateTime(journey.arrived_at)],
          [t.steps, lines(steps)],
          [t.passedOn, lines(moves)],
          [t.duplicates, duplicates && t.sentAgain(duplicates)],
          [t.unfollowed, journey.parts_left_out],
          [t.address, journey.address],
          [common.vhost, journey.vhost !== "/" && journey.vhost],
          [t.durable, !journey.durable && common.no],
          [t.sequence, journey.sequence],
        ]}
      />
    </Card>
  );
}

/** `id` is the one that was asked for, which need not be the journey's first. */
export function Namesakes({ id, others }: { id: string; others: Arrival[] }) {
  const columns: Column<Arrival>[] = [
    {
      title: shared.arrived,
      cell: ({ sequence, arrived_at }) => (
        <a href={journeyHref(id, sequence)}>
          <Time at={arrived_at} />
        </a>
      ),
    },
    { title: shared.source, field: "source", sortable: false },
    { title: t.address, field: "address", sortable: false },
  ];
  return (
    <Card title={t.others} flush>
      <LocalList
        label={t.others}
        columns={columns}
        rows={others}
        rowKey={({ sequence }) => sequence}
        filter={false}
        prefix="other_"
        pageSize={5}
        empty={null}
      />
    </Card>
  );
}
