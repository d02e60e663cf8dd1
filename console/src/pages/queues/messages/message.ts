// A message as browsing a queue gives it, and the words for one.
import { words } from "../../../lib/i18n";
import type { Properties } from "../../../ui/body/properties";
import type { State } from "../queue";

export interface Message {
  sequence: number;
  state: State;
  damaged?: undefined;
  journey: number;
  id: string | null;
  arrived_at: number;
  exchange: string;
  routing_key: string;
  properties: Properties;
  redelivered: boolean;
  payload: string;
  payload_encoding: string;
  payload_bytes: number;
  attempts: number;
  cause?: string;
  since?: number;
  due_at?: number;
  expires_at?: number;
}

/** Nothing can be read of one whose record on disk is damaged. */
export type Entry = Message | { sequence: number; state: State; damaged: true };

export const messageWords = words({
  message: ["Message", "Сообщение"],
  unnamed: [(number: number) => `No. ${number}`, (number: number) => `№ ${number}`],
  arrived: ["Arrived", "Поступило"],
  due: ["Due", "Срок доставки"],
  size: ["Size", "Размер"],
  body: ["Body", "Тело"],
  damaged: ["Its record on disk is damaged.", "Его запись на диске повреждена."],
});

export const titleOf = (entry: Entry) =>
  (entry.damaged ? null : entry.id) ?? messageWords.unnamed(entry.sequence);

export const isVersioned = ({ properties }: Message) =>
  Object.keys(properties.headers ?? {}).some((name) => name.endsWith("-version"));
