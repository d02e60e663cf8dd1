// A queue as the API gives it, the states of its messages, and the words that its pages share.
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { path, type Query } from "../../lib/url";
import type { Details } from "../../ui";
import type { Consumer } from "../broker/connections/connection";
import type { FieldTable } from "../broker/table_field";

export interface QueueName {
  vhost: string;
  name: string;
}

export interface Queue extends QueueName {
  /** It is down while no node of a cluster serves its journal. */
  state: "running" | "down";
  node: string;
  /** Only in a cluster. */
  journal?: number;
  durable: boolean;
  auto_delete: boolean;
  exclusive: boolean;
  serves_bus: boolean;
  arguments: FieldTable;
  policy: string | null;
  operator_policy: string | null;
  effective_policy_definition: FieldTable;
  consumers: number;
  consumer_details: Consumer[];
  message_bytes_ready: number;
  messages_ready: number;
  messages_ready_details?: Details;
  messages_unacknowledged: number;
  messages_unacknowledged_details?: Details;
  messages_delayed: number;
  messages_parked: number;
  messages_behind: number;
  /** Left out until a message has come. */
  message_stats?: Partial<Record<`${"publish" | "deliver_get" | "ack"}_details`, Details>>;
}

/** How many messages of a queue are parked for one cause. */
export interface ParkedGroup {
  vhost: string;
  queue: string;
  cause: string;
  count: number;
}

export const STATES = ["waiting", "in-flight", "delayed", "parked", "original"] as const;

export type State = (typeof STATES)[number];

/** The server keeps no count of originals. */
export const COUNT_FIELDS = {
  waiting: "messages_ready",
  "in-flight": "messages_unacknowledged",
  delayed: "messages_delayed",
  parked: "messages_parked",
} as const;

export const countOf = (queue: Queue, state: State) =>
  state === "original" ? undefined : queue[COUNT_FIELDS[state]];

export const queuePath = ({ vhost, name }: QueueName) => path`/queues/${vhost}/${name}`;

export const queueHref = (queue: QueueName, query?: Query) => href(queuePath(queue), query);

export const stateNames = words({
  waiting: ["Waiting", "Ожидают"],
  "in-flight": ["In flight", "В обработке"],
  delayed: ["Delayed", "Отсрочены"],
  parked: ["Parked", "Отложены"],
  original: ["Originals of edits", "Оригиналы правок"],
});

export const terms = words({
  queues: ["Queues", "Очереди"],
  parked: ["Parked messages", "Отложенные сообщения"],
  parkedInShort: ["Parked", "Отложенные"],
  jobs: ["Jobs", "Задания"],
  messages: ["Messages", "Сообщения"],
  consumers: ["Consumers", "Потребители"],
  down: ["Unavailable", "Недоступна"],
  cause: ["Cause", "Причина"],
  incoming: ["Incoming", "Поступает"],
  outgoing: ["Handed out", "Выдаётся"],
  durable: ["Outlives a restart", "Сохраняется при перезапуске"],
  autoDelete: ["Goes with its last consumer", "Удаляется с последним потребителем"],
});
