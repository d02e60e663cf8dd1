// Says plainly where one copy of a message is, and why it is there.
import { formatDuration, formatTime } from "../../lib/format";
import { words } from "../../lib/i18n";
import { type Health, troubleOf } from "./health";
import { type Journey, type Recipient, routeOf } from "./journey";

/** The recipient's or the route's name, and since when it is so. */
type Says = (name: string, time: string) => string;
const says = (english: Says, russian: Says) => [english, russian] as const;

const forRecipient = words({
  waiting: says(
    (name) => `It is waiting at the hub for ${name}.`,
    (name) => `Сообщение ждёт на хабе. Получатель — ${name}.`,
  ),
  "in-flight": says(
    (name, time) => `It was handed to ${name} at ${time}.`,
    (name, time) => `Сообщение передано получателю ${name} в ${time}.`,
  ),
  atAdapter: says(
    (name, time) => `It has been at the adapter of ${name} since ${time}.`,
    (name, time) => `Сообщение находится в адаптере получателя ${name} с ${time}.`,
  ),
  retrying: says(
    (name) => `It has not reached ${name} yet, and will be tried again.`,
    (name) => `Сообщение пока не дошло до получателя ${name}, доставка будет повторена.`,
  ),
  parked: says(
    (name) => `It could not be delivered to ${name}, and is parked until an operator acts.`,
    (name) =>
      `Сообщение не удалось доставить получателю ${name}: оно отложено до решения оператора.`,
  ),
  delivered: says(
    (name, time) => `It was delivered to ${name} at ${time}.`,
    (name, time) => `Сообщение доставлено получателю ${name} в ${time}.`,
  ),
  expired: says(
    (name, time) => `It expired at ${time}, before ${name} took it.`,
    (name, time) =>
      `Срок жизни сообщения истёк в ${time}, раньше, чем его забрал получатель ${name}.`,
  ),
  dropped: says(
    (name, time) => `It was dropped at ${time}, and will not reach ${name}.`,
    (name, time) => `Сообщение отброшено в ${time} и не дойдёт до получателя ${name}.`,
  ),
});

const forRoute = words({
  working: says(
    (name) => `It is at the hub, in the steps of the route “${name}”.`,
    (name) => `Сообщение на хабе, проходит шаги маршрута «${name}».`,
  ),
  parked: says(
    (name) => `A step of the route “${name}” failed, so it is parked until an operator acts.`,
    (name) => `Шаг маршрута «${name}» не выполнен: сообщение отложено до решения оператора.`,
  ),
  ended: says(
    (name) => `It went no further than the route “${name}”.`,
    (name) => `Сообщение не прошло дальше маршрута «${name}».`,
  ),
});

const t = words({
  nowhere: [
    (address: string) => `It reached the hub, but no queue takes what is sent to “${address}”.`,
    (address: string) => `Хаб принял сообщение, но для адреса «${address}» нет ни одной очереди.`,
  ],
  took: [(time: string) => `It took ${time}.`, (time: string) => `Время в пути: ${time}.`],
  cause: ["Reason:", "Причина:"],
  next: [
    (time: string) => `The next attempt is at ${time}.`,
    (time: string) => `Следующая попытка в ${time}.`,
  ],
  due: [
    (time: string) => `Its sender has delayed it until ${time}.`,
    (time: string) => `Отправитель назначил доставку на ${time}.`,
  ],
  notTaken: ["The recipient has not taken it yet.", "Получатель его ещё не забрал."],
  notConfirmed: ["The recipient has not confirmed it yet.", "Получатель ещё не подтвердил приём."],
});

const LONGEST_NAME = 40;

export const nowhere = (journey: Journey) => t.nowhere(journey.address);

export function whereIs({ queue, state, since, place }: Recipient, known: Knowledge): string {
  const route = routeOf(queue);
  const time = formatTime(since);
  if (route === undefined) {
    // A manager knows a shop by its town sooner than by its address.
    const { description = "" } = known.health.get(queue) ?? {};
    const isName = description.length > 0 && description.length <= LONGEST_NAME;
    const name = isName ? `${queue} (${description})` : queue;
    return forRecipient[state === "in-flight" && place ? "atAdapter" : state](name, time);
  }
  const goesOn = state === "waiting" || state === "in-flight" || state === "retrying";
  return forRoute[goesOn ? "working" : state === "parked" ? state : "ended"](route, time);
}

/** What a sentence draws on, besides the recipient itself. */
export interface Knowledge {
  journey: Journey;
  health: Map<string, Health>;
  wordCause: (cause: string) => string;
}

export function whyThere(recipient: Recipient, { journey, health, wordCause }: Knowledge): string {
  const { queue, state, cause, due_at: due } = recipient;
  const trouble = troubleOf(health.get(queue));
  const reason = cause && `${t.cause} ${wordCause(cause).replace(/[.\s]*$/, ".")}`;
  switch (state) {
    case "delivered": {
      const sent = Math.min(journey.arrived_at, journey.events[0]?.timestamp ?? Infinity);
      return t.took(formatDuration(Math.max(recipient.since - sent, 1)));
    }
    case "retrying":
      return [trouble, reason, due && t.next(formatTime(due))].filter(Boolean).join(" ");
    case "waiting":
    case "in-flight": {
      const isHeld = state === "in-flight" && !recipient.place;
      const usual = routeOf(queue) ? "" : isHeld ? t.notConfirmed : t.notTaken;
      return due ? t.due(formatTime(due)) : (trouble ?? reason ?? usual);
    }
    default:
      return reason ?? "";
  }
}
