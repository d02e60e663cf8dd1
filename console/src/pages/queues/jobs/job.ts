// A job as the API gives it, what the reader asks of one, and the words for both.
import { formatCount, formatDateTime } from "../../../lib/format";
import { words } from "../../../lib/i18n";
import type { QueueName, State } from "../queue";

export type Action = "replay" | "move" | "delete";

export interface Filter {
  id?: string;
  header?: string;
  text?: string;
  cause?: string;
  since?: string;
  until?: string;
  sequences?: number[];
}

export interface Job {
  id: number;
  vhost: string;
  queue: string;
  user: string;
  action: Action | "count";
  state: State;
  filter: Filter;
  limit: number | null;
  to?: string;
  to_exchange?: string;
  status: "running" | "done" | "cancelled" | "failed";
  error?: string;
  waits_because?: string;
  total: number;
  examined: number;
  processed: number;
  outdated: number;
  started_at: number;
}

export interface Target extends QueueName {
  /** How many of its messages the filter selects, if that is known without counting. */
  count: number | undefined;
}

/** The same work in one queue or in several. */
export interface Order {
  action: Action;
  state: State;
  filter: Filter;
  targets: Target[];
  /** Only the bus knows versions of objects. */
  mayHaveVersions: boolean;
}

export function actionsFor(state: State): Action[] {
  if (state === "in-flight") {
    return [];
  }
  return state === "waiting" ? ["move", "delete"] : ["replay", "move", "delete"];
}

const verbs = words({
  count: ["Count", "Подсчитать"],
  replay: ["Replay", "Повторить доставку"],
  hurry: ["Deliver now", "Доставить сейчас"],
  move: ["Move", "Переместить"],
  redirect: ["Redirect", "Перенаправить"],
  delete: ["Delete", "Удалить"],
});

export function verbOf(action: Job["action"], state: State = "parked"): string {
  if (action === "replay" && state === "delayed") {
    return verbs.hurry;
  }
  return action === "move" && state === "parked" ? verbs.redirect : verbs[action];
}

export const filterNames = words({
  id: ["Message id", "Идентификатор"],
  header: ["Header", "Заголовок"],
  text: ["Text in the body", "Текст в теле"],
  cause: ["Cause", "Причина"],
  since: ["From", "С"],
  until: ["Until", "По"],
  sequences: ["Picked", "Выбрано вручную"],
});

/** Each condition's name and value. */
export function conditionsOf(filter: Filter, wordCause: (cause: string) => string) {
  // A job from the command line may have its times in ISO 8601.
  const time = (text?: string) => (text && Number(text) ? formatDateTime(Number(text)) : text);
  const { id, header, text, cause, since, until, sequences } = filter;
  const all: [string, string | undefined][] = [
    [filterNames.cause, cause && wordCause(cause)],
    [filterNames.id, id],
    [filterNames.header, header],
    [filterNames.text, text],
    [filterNames.since, time(since)],
    [filterNames.until, time(until)],
    [filterNames.sequences, Array.isArray(sequences) ? formatCount(sequences.length) : sequences],
  ];
  return all.filter(([, value]) => value);
}

/** From 0 to 1. It ends at its limit, or when it has looked at everything. */
export function fractionOf({ status, examined, total, processed, limit }: Job): number {
  const seen = total > 0 ? examined / total : 0;
  return status === "done" ? 1 : Math.min(1, Math.max(seen, limit ? processed / limit : 0));
}
