// The audit log: who changed what and when, with the way to each change in the history.
import { api } from "../../../lib/api";
import { useAction, useApi } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { href, useQuery } from "../../../lib/router";
import { withQuery } from "../../../lib/url";
import { common } from "../../../lib/words";
import { Button, Card, type Column, Empty, ErrorNotice, exportRows, Page } from "../../../ui";
import { Picker, Table, TextField, Time } from "../../../ui";
import { Filters, Results, TimeRange } from "../../../ui/search";
import { titles } from "../words";
import { deedOf } from "./deed";

const t = words({
  about: [
    "Every change made through the console or the API.",
    "Все изменения, сделанные через консоль или API.",
  ],
  newestFirst: ["Newest first", "Сначала новые"],
  action: ["Action", "Действие"],
  subject: ["Object", "Объект"],
  request: ["Request", "Запрос"],
  contains: ["The request contains", "Запрос содержит"],
  example: ["A name, or DELETE", "Имя или DELETE"],
  address: ["Address", "Адрес"],
  change: ["What changed", "Что изменилось"],
  version: ["Version", "Версия"],
  export: ["Export CSV", "Скачать CSV"],
  none: ["Nothing has been changed yet", "Изменений пока не было"],
  noMatch: ["Nothing matches", "Ничего не найдено"],
});

const FILTERS = ["user", "action", "since", "until"];
const PAGE_SIZE = 50;
const LARGEST_PAGE = 10_000;

interface Entry {
  id: number;
  timestamp: number;
  user: string;
  address: string;
  action: string;
  version?: number | null;
}

function Subject({ action }: Entry) {
  const { names, note } = deedOf(action);
  return (
    (names.length > 0 || note) && (
      <div class="breakable">
        {names.join(" › ")}
        {note && <div class="muted small">{note}</div>}
      </div>
    )
  );
}

const columns = (): Column<Entry>[] => [
  {
    title: common.time,
    cell: ({ timestamp }) => <Time at={timestamp} />,
    csv: ({ timestamp }) => new Date(timestamp).toISOString(),
  },
  { title: titles.user, field: "user" },
  {
    title: t.action,
    cell: ({ action }) => (
      <span class="breakable" title={action}>
        {deedOf(action).what}
      </span>
    ),
    csv: ({ action }) => deedOf(action).what,
  },
  { title: t.subject, cell: Subject, csv: ({ action }) => deedOf(action).names.join(" › ") },
  { title: t.address, field: "address", minor: true },
  {
    title: t.change,
    field: "version",
    cell: ({ version }) =>
      version && (
        <a class="nowrap" href={href(`/history/${version}`)}>{`${t.version} ${version}`}</a>
      ),
  },
];

/** All that the filters keep, and not only the page that is shown. */
async function exportAll(url: string): Promise<void> {
  let entries: Entry[] = [];
  for (let isFull = true; isFull;) {
    const page = await api.get<Entry[]>(url, { limit: LARGEST_PAGE, before: entries.at(-1)?.id });
    entries = entries.concat(page);
    isFull = page.length === LARGEST_PAGE;
  }
  exportRows("audit", [...columns(), { title: t.request, field: "action" }], entries);
}

export function Audit() {
  const [query] = useQuery();
  const url = withQuery("/audit", Object.fromEntries(FILTERS.map((name) => [name, query[name]])));
  // One more than a page tells whether there is a next one.
  const { data, error, loading, reload } = useApi<Entry[]>(
    withQuery(url, { limit: PAGE_SIZE + 1, before: query.after }),
  );
  const items = loading ? undefined : data?.slice(0, PAGE_SIZE);
  const next = data && data.length > PAGE_SIZE ? String(items?.at(-1)?.id) : null;
  const save = useAction(() => exportAll(url));
  return (
    <Page title={titles.audit} description={t.about}>
      <ErrorNotice error={save.error} />
      <Card flush>
        <Filters names={FILTERS} onRepeat={reload}>
          {(bind) => (
            <>
              <Picker label={titles.user} source="/users" {...bind("user")} />
              <TextField label={t.contains} placeholder={t.example} {...bind("action")} />
              <TimeRange bind={bind} />
            </>
          )}
        </Filters>
        <Results
          of={{ items, next, error, reload, searching: loading }}
          empty={<Empty icon="list" title={url === "/audit" ? t.none : t.noMatch} />}
        >
          {(rows) => (
            <>
              <div class="search-bar row spread">
                <span class="muted small">{t.newestFirst}</span>
                <Button kind="quiet" small icon="download" busy={save.busy} onClick={save.run}>
                  {t.export}
                </Button>
              </div>
              <Table
                label={titles.audit}
                columns={columns()}
                rows={rows}
                rowKey={(row) => row.id}
              />
            </>
          )}
        </Results>
      </Card>
    </Page>
  );
}
