// An exchange as the API gives it, and the words for its types and features.
import { words } from "../../../lib/i18n";
import type { Details } from "../../../ui";
import type { FieldTable } from "../table_field";

export interface Exchange {
  name: string;
  vhost: string;
  type: string;
  durable: boolean;
  auto_delete: boolean;
  internal: boolean;
  arguments: FieldTable;
  policy: string | null;
  binding_count: number;
  /** Left out until something is published. */
  message_stats?: {
    publish_in: number;
    publish_in_details: Details;
    publish_out: number;
    publish_out_details: Details;
  };
}

export const DELAYED_TYPE = "x-delayed-message";
export const BUS_TYPE = "x-bus";
export const ROUTING_TYPES = ["direct", "topic", "fanout", "headers"];

export const typeMeanings = words({
  direct: [
    "Passes a message to the bindings whose key equals its own.",
    "Передаёт сообщение по привязкам, ключ которых совпадает с его ключом.",
  ],
  topic: [
    "Matches keys by words: * stands for one word, and # for any number.",
    "Сравнивает ключи по словам: * заменяет одно слово, а # — любое их число.",
  ],
  fanout: [
    "Passes every message to every binding, whatever its key.",
    "Передаёт каждое сообщение по всем привязкам, независимо от ключа.",
  ],
  headers: [
    "Matches a message's headers against each binding's arguments.",
    "Сравнивает заголовки сообщения с аргументами каждой привязки.",
  ],
  [DELAYED_TYPE]: [
    "Holds a message for the milliseconds in its x-delay header.",
    "Задерживает сообщение на столько миллисекунд, сколько указано в заголовке x-delay.",
  ],
  [BUS_TYPE]: [
    "The way into the bus. Routes choose the recipients, so it has no bindings.",
    "Вход в шину. Получателей выбирают маршруты, поэтому привязок у него нет.",
  ],
  default: [
    "Passes a message to the queue that its routing key names.",
    "Передаёт сообщение в очередь, имя которой указано в ключе маршрутизации.",
  ],
});

export const features = words({
  durable: ["Outlives a restart", "Сохраняется при перезапуске"],
  transient: ["Lost at a restart", "Исчезает при перезапуске"],
  autoDelete: ["Goes with its last binding", "Удаляется с последней привязкой"],
  internal: ["Only for other exchanges", "Только для других обменников"],
  alternate: ["Alternate exchange", "Запасной обменник"],
  policy: ["Policy", "Политика"],
  published: ["Published", "Опубликовано"],
  routed: ["Routed", "Направлено"],
  bindings: ["Bindings", "Привязки"],
});

/** The type by which it matches, which for a delaying exchange is in an argument. */
export function routingType(exchange: Exchange): string {
  const inner = exchange.arguments["x-delayed-type"];
  return exchange.type === DELAYED_TYPE && typeof inner === "string" ? inner : exchange.type;
}

export const isBindable = ({ name, type }: Exchange) => name !== "" && type !== BUS_TYPE;

export const isBuiltIn = (exchange: Exchange) =>
  !isBindable(exchange) || exchange.name.startsWith("amq.");
