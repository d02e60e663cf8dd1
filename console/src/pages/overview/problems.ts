// Each problem of the status in words: what it is, and the facts that go with it.
import {
  formatCount,
  formatDate,
  formatDuration,
  formatPercent,
  formatSize,
  formatTime,
} from "../../lib/format";
import { wordFor, words } from "../../lib/i18n";
import { common } from "../../lib/words";
import type { Problem } from "./status";

const titles = words({
  "rival-adapters": ["Two adapters displace each other", "Два адаптера вытесняют друг друга"],
  "adapter-stopped": ["The adapter is stopped", "Адаптер остановлен"],
  "link-down": ["Offline", "Нет связи"],
  "adapter-disk-full": ["The adapter’s disk is full", "Диск адаптера заполнен"],
  "command-failed": ["Blocked by a failed command", "Блокировка из-за сбоя команды"],
  "publication-down": ["The publication does not answer", "Публикация не отвечает"],
  "system-down": ["The system is down", "Система не работает"],
  "connector-failing": ["A connector is failing", "Сбой коннектора"],
  "delivery-failing": ["Messages cannot be delivered", "Сообщения не доставляются"],
  "adapter-disk-filling": ["The adapter’s disk is filling", "У адаптера кончается место"],
  "clock-off": ["The clock is off", "Сбиты часы"],
  "backlog-old": ["The backlog does not move", "Очередь не движется"],
  "backlog-growing": ["The backlog is growing", "Очередь растёт"],
  "node-stopping": ["The broker is stopping", "Брокер останавливается"],
  "node-lost": ["A node is lost", "Узел потерян"],
  "node-silent": ["A node does not answer", "Узел не отвечает"],
  "node-leaving": ["A node is handing its queues over", "Узел передаёт свои очереди"],
  "node-stopped": ["A node is stopped", "Узел остановлен"],
  "certificate-expired": ["The certificate has expired", "Сертификат истёк"],
  "certificate-expiring": ["The certificate expires soon", "Сертификат скоро истечёт"],
  "memory-high": ["Memory is running out", "Кончается память"],
  "descriptors-high": ["Open files are near the limit", "Открытых файлов почти максимум"],
  "route-stalled": ["A route has stalled", "Маршрут остановился"],
  "disk-full": ["The disk is full, and senders are held", "Диск заполнен, отправители ждут"],
  "trace-failing": ["Journeys are not being recorded", "Пути сообщений не записываются"],
  "backup-failed": ["A backup has failed", "Резервная копия не сделана"],
  "schedule-failed": ["A scheduled run has failed", "Ошибка запуска по расписанию"],
  "disk-filling": ["The disk is filling", "На диске кончается место"],
  "trace-settings-broken": ["The trace settings are broken", "Ошибка в настройках трассировки"],
  "database-unreachable": [
    "The database is out of reach, and senders are held",
    "База данных недоступна, отправители ждут",
  ],
  "journal-unheld": ["Some queues have no node", "Часть очередей осталась без узла"],
  "journal-failing": ["Some queues cannot be started", "Часть очередей не запускается"],
  "journal-full": ["A journal is full, and senders are held", "Журнал заполнен, отправители ждут"],
  "journal-starting": ["Some queues are being recovered", "Часть очередей восстанавливается"],
  "duplicate-storm": ["It repeats one message", "Повторяет одно сообщение"],
  "identical-messages": ["It sends identical messages", "Шлёт одинаковые сообщения"],
  "file-refused": ["The hub has refused a file", "Хаб отклонил файл"],
  "source-refused": ["The bus has refused an item", "Шина отклонила данные"],
  "queue-growing": ["A queue keeps growing", "Очередь постоянно растёт"],
  "receiver-failing": ["Alerts do not reach a receiver", "Оповещения не доходят до получателя"],
  "too-many-alerts": ["Too many alerts", "Слишком много оповещений"],
  "messages-parked": ["Waiting for an operator", "Ждут решения оператора"],
  "messages-retrying": ["Waiting for another attempt", "Ждут повторной попытки"],
});

export const backlogNames = words({
  at_hub: ["At the hub", "На хабе"],
  to_system: ["At the adapter, inbound", "В адаптере, для системы"],
  to_hub: ["At the adapter, outbound", "В адаптере, для хаба"],
});

type OfText = (text: string) => string;
const around = (english: string, russian: string): [OfText, OfText] => [
  (text) => english.replace("#", text),
  (text) => russian.replace("#", text),
];

export const phrases = words({
  since: around("since #", "с #"),
  free: around("# free", "свободно #"),
  ahead: around("# ahead", "спешат на #"),
  behind: around("# behind", "отстают на #"),
  until: around("valid until #", "действует до #"),
  journal: around("journal #", "журнал #"),
  used: around("# used", "занято #"),
});

export const titleOf = (code: string) => wordFor(titles, code);

export const skewInWords = (milliseconds: number) =>
  phrases[milliseconds > 0 ? "ahead" : "behind"](formatDuration(Math.abs(milliseconds)));

/** All but the cause, which is free text. */
export function factsOf(problem: Problem): string {
  const { since, count, where, free, used, limit, skew_ms, expires_at } = problem;
  return [
    problem.subject ?? problem.step ?? problem.schedule ?? problem.connector ?? problem.queue,
    problem.journal !== undefined && phrases.journal(String(problem.journal)),
    since && phrases.since(formatTime(since)),
    where && `${wordFor(backlogNames, where).toLowerCase()}: ${formatCount(count ?? 0)}`,
    !where && count && common.messages(count),
    free !== undefined && phrases.free(formatSize(free)),
    used && limit && phrases.used(formatPercent(used / limit)),
    skew_ms && skewInWords(skew_ms),
    expires_at && phrases.until(formatDate(expires_at)),
  ]
    .filter(Boolean)
    .join(", ");
}
