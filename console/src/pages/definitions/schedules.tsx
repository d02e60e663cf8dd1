// Schedules: backups, expiry and vacuum, with how each last went and when it runs next.
import { flag, type Item, keyed, number, oneOf, section, text, textOf } from "../../editor";
import { api } from "../../lib/api";
import { formatCount, formatDuration, formatSize } from "../../lib/format";
import { POLL_MS, useApi } from "../../lib/hooks";
import { wordFor, words } from "../../lib/i18n";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Badge, Button, Card, type Column, Loaded, Notice, report, Table, Time } from "../../ui";
import { s3Fields } from "./buckets";
import { description } from "./bus_fields";
import { parseSpanMs } from "./retries/stages";
import { Described, editLink, type Subject } from "./subject";
import { shared } from "./words";

const t = words({
  title: ["Schedules", "Расписания"],
  about: [
    "Backups, expiry and database upkeep. In a cluster each runs once, on one node.",
    "Резервные копии, удаление устаревшего и обслуживание базы. В кластере всё идёт на одном узле.",
  ],
  create: ["New backup schedule", "Новое расписание копий"],
  none: ["No schedules", "Расписаний нет"],
  download: ["Download a backup", "Скачать резервную копию"],
  noBackups: [
    "No backups are scheduled. Open “backup” and turn it on.",
    "Резервные копии не делаются. Откройте «backup» и включите его.",
  ],
  when: ["When", "Когда"],
  period: [
    (every: string, at: string) => `Every ${every}, from ${at}`,
    (every: string, at: string) => `Раз в ${every}, начиная с ${at}`,
  ],
  last: ["Last run", "Последний запуск"],
  result: ["Result", "Результат"],
  next: ["Next run", "Следующий запуск"],
  off: ["Off", "Выключено"],
  never: ["Not run yet", "Ещё не запускалось"],
  running: ["Running", "Выполняется"],
  done: ["Done", "Выполнено"],
  failed: ["Failed", "Ошибка"],
  run: ["Run now", "Запустить"],
  started: ["Started", "Запущено"],
  enabled: ["Run on schedule", "Запускать по расписанию"],
  every: ["Every", "Период"],
  everyHint: ["Such as 6h, 1d or 7d", "Например, 6h, 1d или 7d"],
  at: ["At", "Время"],
  atHint: ["Such as 02:00, in the hub's time zone", "Например, 02:00, в часовом поясе хаба"],
  storage: ["Storage", "Хранилище"],
  keep: ["Backups to keep", "Сколько копий хранить"],
  place: ["Where backups go", "Куда сохранять копии"],
  folder: ["The hub's folder for backups", "Папка хаба для копий"],
  consequences: [
    "A built-in schedule goes back to its defaults. No backup is deleted.",
    "Встроенное расписание вернётся к исходным настройкам. Копии не удаляются.",
  ],
});

const duties = words({
  backup: ["Backs up all data", "Копирует все данные"],
  "expire-journeys": ["Deletes old journeys", "Удаляет устаревшие пути сообщений"],
  "expire-files": ["Deletes expired files", "Удаляет файлы с истёкшим сроком"],
  vacuum: ["Frees space in the database", "Освобождает место в базе данных"],
});

const figureNames = words({
  file: ["File", "Файл"],
  bytes: ["Size", "Размер"],
  backups_deleted: ["Old backups deleted", "Удалено старых копий"],
  files_deleted: ["Files deleted", "Удалено файлов"],
  bytes_freed: ["Freed", "Освобождено"],
  bytes_kept: ["Kept", "Хранится"],
  dead_rows: ["Dead rows", "Мёртвых строк"],
});

interface Schedule {
  name: string;
  description: string;
  enabled: boolean;
  every: string;
  at: string;
  state: {
    does: string;
    next_at: number | null;
    running_since: number | null;
    last: {
      started_at: number;
      error: string | null;
      figures: Record<string, number | string>;
    } | null;
  };
}

function figureInWords([name, value]: [string, number | string]): string {
  const format = name.startsWith("bytes") ? formatSize : formatCount;
  return `${wordFor(figureNames, name)}: ${typeof value === "string" ? value : format(value)}`;
}

function Outcome({ state: { running_since, last } }: Schedule) {
  if (running_since) {
    return <Badge tone="info">{t.running}</Badge>;
  }
  if (!last) {
    return <span class="muted">{t.never}</span>;
  }
  return (
    <Described
      description={last.error ?? Object.entries(last.figures).map(figureInWords).join(". ")}
    >
      {last.error ? <Badge tone="bad">{t.failed}</Badge> : <Badge tone="ok">{t.done}</Badge>}
    </Described>
  );
}

const columns = (): Column<Schedule>[] => [
  {
    title: common.name,
    cell: ({ name, description, state }) => (
      <Described description={description || wordFor(duties, state.does)}>
        {editLink("/schedules", name)}
      </Described>
    ),
  },
  {
    title: t.when,
    minor: true,
    cell: ({ every, at }) => t.period(formatDuration(parseSpanMs(every)), at),
  },
  { title: t.next, cell: ({ state }) => (state.next_at ? <Time at={state.next_at} /> : t.off) },
  { title: t.last, cell: ({ state }) => state.last && <Time at={state.last.started_at} /> },
  { title: t.result, prose: true, cell: (schedule) => <Outcome {...schedule} /> },
  {
    title: shared.actions,
    controls: true,
    cell: ({ name, state }) => (
      <Button
        small
        icon="play"
        label={`${t.run}: ${name}`}
        busy={state.running_since !== null}
        onClick={() => report(api.post(path`/schedules/${name}/run`), t.started)}
      >
        {t.run}
      </Button>
    ),
  },
];

const backsUp = ({ enabled, state }: Schedule) => enabled && state.does === "backup";

function List() {
  return (
    <Loaded of={useApi<Schedule[]>("/schedules", { every: POLL_MS })}>
      {(all) => (
        <>
          {!all.some(backsUp) && <Notice tone="warn">{t.noBackups}</Notice>}
          <Card flush>
            <Table label={t.title} columns={columns()} rows={all} rowKey={({ name }) => name} />
          </Card>
        </>
      )}
    </Loaded>
  );
}

function fields(draft: Item) {
  const name = textOf(draft.name);
  const general = section(shared.general, [
    text("name", common.name),
    description(),
    text("every", t.every, { usual: "1d", hint: t.everyHint }),
    text("at", t.at, { hint: t.atHint }),
    flag("enabled", t.enabled, { on: true }),
  ]);
  const storage = section(t.storage, [
    number("keep", t.keep, { usual: "7" }),
    oneOf(t.place, [{ label: t.folder, fresh: {} }, keyed("s3", "S3", s3Fields())]),
  ]);
  return name !== "backup" && Object.hasOwn(duties, name) ? [general] : [general, storage];
}

export const schedules: Subject = {
  ...{ path: "/schedules", icon: "clock", section: "admin", order: 75, words: t, List },
  needs: "administrator",
  kind: {
    ...{ name: "schedules", api: "schedules", identity: ["name"], fresh: {}, fields },
    passing: ["state"],
    consequences: () => t.consequences,
  },
  listActions: () => (
    <Button icon="download" href="api/backup">
      {t.download}
    </Button>
  ),
};
