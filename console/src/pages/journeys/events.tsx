// Every event of a journey, for an engineer.
import { formatCount, formatDate, formatExactTime, formatTime } from "../../lib/format";
import { counted, wordFor, words } from "../../lib/i18n";
import { common } from "../../lib/words";
import { Card, type Column, Empty, LocalList } from "../../ui";
import type { JourneyEvent } from "./journey";
import type { Knowledge } from "./sentence";

const names = words({
  ARRIVED_AT_THE_ADAPTER: ["Accepted by the sender’s adapter", "Принято адаптером отправителя"],
  ARRIVED_AT_THE_SERVER: ["Accepted by the hub", "Принято хабом"],
  UNROUTABLE: ["Matched no queue", "Не подошла ни одна очередь"],
  REFUSED: ["Turned away by a full queue", "Не принято заполненной очередью"],
  DUPLICATE: ["Sent again, and not stored twice", "Пришёл дубликат, он не сохранён"],
  DELAYED: ["Delayed", "Доставка отсрочена"],
  CAME_DUE: ["Came due", "Подошёл срок доставки"],
  LEFT_THE_SERVER: ["Handed out by the hub", "Выдано хабом"],
  ACKNOWLEDGED: ["Acknowledged", "Приём подтверждён"],
  REJECTED: ["Rejected", "Отклонено"],
  TIMED_OUT: ["Not answered in time", "Ответ не пришёл вовремя"],
  REQUEUED: ["Put back in the queue", "Возвращено в очередь"],
  RETRY_SCHEDULED: ["Retry scheduled", "Назначен повтор"],
  RECIPIENT_UNREACHABLE: ["Recipient out of reach", "Получатель недоступен"],
  TRANSFORMED: ["Went through the route’s steps", "Прошло шаги маршрута"],
  ARRIVED_AT_THE_DEAD_LETTER_QUEUE: ["Dead-lettered", "Переслано как недоставленное"],
  PARKED: ["Parked", "Отложено"],
  ARRIVED_AT_THE_EXPIRED_QUEUE: ["Expired", "Истёк срок жизни"],
  DROPPED_BY_LENGTH_LIMIT: ["Pushed out of a full queue", "Вытеснено из заполненной очереди"],
  DISCARDED: ["Discarded", "Отброшено"],
  REPLAYED: ["Replayed", "Отправлено повторно"],
  EDITED: ["Edited", "Исправлено"],
  DELETED_OR_MOVED: ["Deleted or moved", "Удалено или перемещено"],
  LEFT_THE_SERVER_DURING_DISTRIBUTION: [
    "Brought to its queue’s node",
    "Передано на узел своей очереди",
  ],
  SCALED_DOWN: ["Handed over by a retired node", "Передано с выведенного узла"],
  LOST: ["Lost", "Потеряно"],
  STORED_AT_THE_ADAPTER: ["Stored by the recipient’s adapter", "Сохранено адаптером получателя"],
  DELIVERED_BY_THE_ADAPTER: ["Delivered by the adapter", "Доставлено адаптером"],
});

const t = words({
  events: ["Events", "События"],
  event: ["Event", "Событие"],
  address: ["Queue or address", "Очередь или адрес"],
  user: ["User", "Пользователь"],
  details: ["Details", "Подробности"],
  filter: ["Filter the events", "Фильтр событий"],
  none: ["Its events are no longer kept", "События уже не хранятся"],
  part: ["part", "часть"],
  attempt: ["attempt", "попытка"],
  from: ["from the node", "с узла"],
  to: ["to the node", "на узел"],
  due: ["due at", "срок"],
  times: counted(["# time", "# times"], ["# раз", "# раза", "# раз"]),
  leftOut: counted(
    ["# routine event is left out.", "# routine events are left out."],
    ["Не показано # событие.", "Не показано # события.", "Не показано # событий."],
  ),
});

function nameOf({ text, address, queue }: JourneyEvent): string {
  const isParking = text.endsWith("DEAD_LETTER_QUEUE") && address === queue;
  return wordFor(names, isParking ? "PARKED" : text.replace("MESSAGE_", ""));
}

function detailsOf(event: JourneyEvent, { wordCause }: Knowledge): string {
  const { text, part, attempt, count, due_at: due, cause, queue, address } = event;
  return [
    queue && queue !== address && `→ ${address}`,
    event.from_node && `${t.from} ${event.from_node}`,
    event.to_node && `${t.to} ${event.to_node}`,
    part && `${t.part} ${part}`,
    attempt && `${t.attempt} ${formatCount(attempt)}`,
    count && (text === "MESSAGE_TRANSFORMED" ? `→ ${common.messages(count)}` : t.times(count)),
    due && `${t.due} ${formatTime(due)}`,
    cause && wordCause(cause),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** With `queue`, only what happened on the way to that one. */
export function Events({ known, queue }: { known: Knowledge; queue: string | undefined }) {
  const { events, recipients, events_left_out: leftOut, arrived_at: arrived } = known.journey;
  const before = recipients.filter(({ passed_to }) => passed_to?.includes(queue ?? ""));
  const onTheWay = new Set([undefined, queue, ...before.map((each) => each.queue)]);
  const rows = events
    .map((event, number) => ({ ...event, number }))
    .filter((event) => !queue || onTheWay.has(event.queue));
  const columns: Column<(typeof rows)[number]>[] = [
    {
      title: t.event,
      cell: (event) => <span title={event.text}>{nameOf(event)}</span>,
      csv: ({ text }) => text,
    },
    {
      title: common.time,
      cell: ({ timestamp }) => (
        <span class="nowrap">
          {formatDate(timestamp) !== formatDate(arrived) && `${formatDate(timestamp)} `}
          {formatExactTime(timestamp)}
        </span>
      ),
      csv: ({ timestamp }) => new Date(timestamp).toISOString(),
    },
    {
      title: t.address,
      cell: (event) => event.queue ?? event.address,
      csv: (event) => event.queue ?? event.address,
    },
    { title: t.user, field: "user", sortable: false },
    {
      title: t.details,
      prose: true,
      cell: (event) => detailsOf(event, known),
      csv: (event) => detailsOf(event, known),
    },
  ];
  return (
    <Card flush title={t.events} description={leftOut && t.leftOut(leftOut)}>
      <LocalList
        label={t.events}
        rowKey={({ number }) => number}
        text={(event) => `${nameOf(event)} ${Object.values(event).join(" ")}`}
        filter={t.filter}
        prefix="event_"
        csv="events"
        empty={<Empty title={t.none} />}
        {...{ rows, columns }}
      />
    </Card>
  );
}
