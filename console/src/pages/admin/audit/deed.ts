// Puts an audited request, such as "DELETE /api/users/till", into words.
import { kindNames } from "../../../editor";
import { wordFor, words } from "../../../lib/i18n";

/** By method and path, where * is a name. Any other PUT or DELETE is of one definition. */
const deeds = words({
  "POST tokens": ["Issued a token", "Выдан токен"],
  "DELETE tokens/*": ["Revoked a token", "Отозван токен"],
  "DELETE connections/*": ["Closed a connection", "Закрыто подключение"],
  "POST definitions": ["Imported definitions", "Загружены определения"],
  "POST definitions/*": ["Imported definitions", "Загружены определения"],
  "GET definitions": ["Exported definitions", "Выгружены определения"],
  "POST definitions-history/*/restore": ["Went back to a version", "Возврат к версии"],
  "POST systems/*/pause": ["Paused a system", "Система приостановлена"],
  "POST systems/*/resume": ["Resumed a system", "Система возобновлена"],
  "POST systems/*/restart-connectors": ["Restarted connectors", "Коннекторы перезапущены"],
  "POST nodes/*/restart": ["Restarted a node", "Узел перезапущен"],
  "POST silences": ["Silenced alerts", "Оповещения заглушены"],
  "DELETE silences/*": ["Ended a silence", "Оповещения снова включены"],
  "POST alert-receivers/*/test": ["Tested a receiver", "Получатель проверен"],
  "POST adapters/*/restart": ["Restarted an adapter", "Адаптер перезапущен"],
  "POST adapters/*/retry": ["Had an adapter try again", "Адаптеру велено повторить"],
  "POST adapters/*/unblock": ["Unblocked an adapter", "Адаптер разблокирован"],
  "POST adapters/*/enrol": ["Enrolled an adapter", "Адаптер зарегистрирован"],
  "POST adapters/*/revoke": ["Revoked an adapter", "Адаптер отозван"],
  "DELETE adapters/*": ["Forgot an adapter", "Адаптер забыт"],
  "POST adapters/*/commands": ["Sent a command", "Отправлена команда"],
  "POST cluster/rebalance": ["Rebalanced the cluster", "Кластер выровнен"],
  "POST cluster/nodes/*/retire": ["Retired a node", "Узел выведен"],
  "DELETE queues/*/*/contents": ["Purged a queue", "Очередь очищена"],
  "POST queues/*/*/jobs": ["Started a job", "Запущено задание"],
  "DELETE jobs/*": ["Cancelled a job", "Задание отменено"],
  "GET queues/*/*/messages": ["Exported messages", "Выгружены сообщения"],
  "POST queues/*/*/messages/*/replay": ["Replayed a message", "Сообщение отправлено заново"],
  "POST bindings/*/e/*/q/*": ["Bound a queue", "Привязана очередь"],
  "POST bindings/*/e/*/e/*": ["Bound an exchange", "Привязан обменник"],
  "DELETE bindings/*/e/*/q/*/*": ["Unbound a queue", "Отвязана очередь"],
  "DELETE bindings/*/e/*/e/*/*": ["Unbound an exchange", "Отвязан обменник"],
  "PUT buckets/*/files/*/content": ["Uploaded a file", "Загружен файл"],
  "GET backup": ["Took a backup", "Снята резервная копия"],
  "POST schedules/*/run": ["Ran a schedule", "Запущено расписание"],
  "DELETE buckets/*/files/*": ["Deleted a file", "Удалён файл"],
});

const t = words({
  PUT: [(kind: string) => `Saved: ${kind}`, (kind: string) => `Сохранено: ${kind}`],
  DELETE: [(kind: string) => `Deleted: ${kind}`, (kind: string) => `Удалено: ${kind}`],
});

export interface Deed {
  what: string;
  /** Of what it was done to, from the outermost in. */
  names: string[];
  note?: string;
}

export function deedOf(action: string): Deed {
  const [, method, target, note] = /^([A-Z]+) \/api\/(\S+)(?: \((.*)\))?$/s.exec(action) ?? [];
  let segments: string[];
  try {
    segments = (target ?? "").split("/").map(decodeURIComponent);
  } catch {
    segments = []; // A name that is not UTF-8.
  }
  for (const [shape, what] of Object.entries(deeds)) {
    const [verb, ...parts] = shape.split(/[ /]/);
    const fits = (part: string, at: number) => part === "*" || part === segments[at];
    if (verb === method && parts.length === segments.length && parts.every(fits)) {
      return { what, names: segments.filter((_, at) => parts[at] === "*"), note };
    }
  }
  const [list = "", ...names] = segments;
  const kind = list.replace("-", "_");
  return (method === "PUT" || method === "DELETE") && Object.hasOwn(kindNames, kind)
    ? { what: t[method](wordFor(kindNames, kind).toLowerCase()), names, note }
    : { what: action, names: [] };
}
