// Connections, channels and consumers as the API gives them, and the words that they share.
import { words } from "../../../lib/i18n";
import { path } from "../../../lib/url";
import type { Details } from "../../../ui";
import type { FieldTable } from "../table_field";

export interface Connection {
  name: string;
  user_provided_name?: unknown;
  user: string;
  vhost: string;
  node: string;
  protocol: string;
  state: "running" | "blocked";
  channels: number;
  peer_host: string;
  peer_port: number;
  ssl_protocol: string | null;
  ssl_cipher: string | null;
  peer_cert_subject: string | null;
  auth_mechanism: string;
  /** Between heartbeats, in seconds. */
  timeout: number;
  connected_at: number;
  client_properties: FieldTable;
  recv_oct: number;
  recv_oct_details?: Details;
  send_oct: number;
  send_oct_details?: Details;
}

export interface Channel {
  name: string;
  number: number;
  confirm: boolean;
  transactional: boolean;
  consumer_count: number;
  prefetch_count: number;
  messages_unacknowledged: number;
  messages_unconfirmed: number;
  message_stats?: { publish_details?: Details; deliver_get_details?: Details };
  consumer_details?: Consumer[];
}

export interface Consumer {
  consumer_tag: string;
  queue: { name: string; vhost: string };
  ack_required: boolean;
  exclusive: boolean;
  prefetch_count: number;
  active: boolean;
  /** One of the bus's own has no connection, and so an empty name for it. */
  channel_details: { name: string; user: string; connection_name: string };
}

export const terms = words({
  connections: ["Connections", "Подключения"],
  connection: ["Connection", "Подключение"],
  consumers: ["Consumers", "Потребители"],
  channels: ["Channels", "Каналы"],
  protocol: ["Protocol", "Протокол"],
  received: ["From the client", "От клиента"],
  sent: ["To the client", "К клиенту"],
  since: ["Connected", "Подключено"],
  prefetch: ["Prefetch", "Предвыборка"],
  unlimited: ["No limit", "Без предела"],
  running: ["Running", "Работает"],
  blocked: ["Held back", "Приостановлено"],
});

export const connectionPath = (name: string) => path`/connections/${name}`;

export const peerOf = ({ peer_host: host, peer_port: port }: Connection) =>
  `${host.includes(":") ? `[${host}]` : host}:${port}`;

/** What the client calls itself, which may be a value of any type, or else where it is. */
export function titleOf(connection: Connection): string {
  const given = connection.user_provided_name;
  return typeof given === "string" && given ? given : peerOf(connection);
}
