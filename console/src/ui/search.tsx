// The parts of a search that is costly for the server: filters that apply when they are submitted,
// and results that come in instalments.
import "./search.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { toApiError } from "../lib/api";
import { classes } from "../lib/classes";
import { formatCount } from "../lib/format";
import { useAction } from "../lib/hooks";
import { words } from "../lib/i18n";
import { gather, type Instalments } from "../lib/instalments";
import { hrefWith, navigate, useQuery } from "../lib/router";
import { Button } from "./button";
import { Form, TextField } from "./form";
import { ErrorNotice, Failed, Loading, Notice } from "./states";
import { type Column, exportRows } from "./table";
import { toast } from "./toast";

const t = words({
  filters: ["Filters", "Фильтры"],
  apply: ["Search", "Найти"],
  clear: ["Clear", "Сбросить"],
  since: ["From", "С"],
  until: ["Until", "По"],
  searching: ["Still searching…", "Поиск продолжается…"],
  unfinished: [
    "Nothing yet, but there is more to look through.",
    "Пока ничего не найдено, но просмотрено ещё не всё.",
  ],
  first: ["Back to the start", "К началу"],
  next: ["Next page", "Следующая страница"],
  further: ["Search further", "Искать дальше"],
  export: ["Export CSV", "Скачать CSV"],
  cut: [
    (count: string) => `The file has only the first ${count}. Narrow the search for the rest.`,
    (count: string) => `В файле только первые ${count}. Чтобы получить остальные, сузьте поиск.`,
  ],
});

const MOST_EXPORTED = 5000;

/** The properties of the field for one name of the query. */
export type Bind = (name: string) => { value: string; onChange: (value: string) => void };

/** Edits these names of the link's query. On a phone it is folded until it is needed. */
export function Filters(props: {
  names: readonly string[];
  /** Called when the same search is submitted again. */
  onRepeat?: () => void;
  children: (bind: Bind) => ComponentChildren;
}) {
  const [query] = useQuery();
  const valuesIn = (source: typeof query) =>
    Object.fromEntries(props.names.map((name) => [name, source[name] ?? ""]));
  const applied = valuesIn(query);
  const count = Object.values(applied).filter(Boolean).length;
  const [draft, setDraft] = useState(applied);
  const [open, setOpen] = useState(false);
  useLayoutEffect(() => setDraft(applied), [JSON.stringify(applied)]);
  const apply = (values: typeof draft) => {
    const to = hrefWith({ ...values, after: null });
    setDraft(values);
    if (to === hrefWith({})) {
      props.onRepeat?.();
    }
    navigate(to);
  };
  const bind: Bind = (name) => ({
    value: draft[name] ?? "",
    onChange: (value) => setDraft((last) => ({ ...last, [name]: value })),
  });
  return (
    <div class={classes("filters", open && "open")}>
      <Button icon="filter" expanded={open} onClick={() => setOpen(!open)}>
        {count > 0 ? `${t.filters}: ${count}` : t.filters}
      </Button>
      <Form class="filters-form" onSubmit={() => apply(draft)}>
        {props.children(bind)}
        <div class="row">
          <Button submit icon="search">
            {t.apply}
          </Button>
          {count > 0 && (
            <Button kind="quiet" onClick={() => apply(valuesIn({}))}>
              {t.clear}
            </Button>
          )}
        </div>
      </Form>
    </div>
  );
}

function localTime(milliseconds: string): string {
  const at = new Date(Number(milliseconds || NaN));
  at.setTime(at.getTime() - at.getTimezoneOffset() * 60_000);
  return Number.isNaN(at.getTime()) ? "" : at.toISOString().slice(0, 16);
}

/** `since` and `until`, in milliseconds, so that a link means the same in every time zone. */
export function TimeRange({ bind }: { bind: Bind }) {
  return (
    <>
      {(["since", "until"] as const).map((name) => {
        const { value, onChange } = bind(name);
        const rest = name === "until" ? 59_999 : 0; // of the minute, which is included
        return (
          <TextField
            key={name}
            type="datetime-local"
            label={t[name]}
            value={localTime(value)}
            onChange={(text) => onChange(text && String(new Date(text).getTime() + rest))}
          />
        );
      })}
    </>
  );
}

/** What has been found so far, and the way to the next page, which the query's `after` names. */
export function Results<Item>(props: {
  of: Instalments<Item>;
  empty: ComponentChildren;
  children: (items: Item[]) => ComponentChildren;
}) {
  const [{ after }] = useQuery();
  const { items, next, note, searching, error, reload } = props.of;
  if (!items) {
    return error ? <Failed error={error} retry={reload} /> : <Loading />;
  }
  const isEmpty = items.length === 0;
  return (
    <>
      <ErrorNotice error={error} />
      {note && <Notice tone="warn">{note}</Notice>}
      {isEmpty ? !next && props.empty : props.children(items)}
      {(next || after) && (
        <div class="table-footer row end">
          <span class="grow muted" role="status">
            {searching ? t.searching : isEmpty && next && t.unfinished}
          </span>
          {after && (
            <Button small kind="quiet" href={hrefWith({ after: null })}>
              {t.first}
            </Button>
          )}
          {next && !searching && (
            <Button small icon="chevronRight" href={hrefWith({ after: next })}>
              {isEmpty ? t.further : t.next}
            </Button>
          )}
        </div>
      )}
    </>
  );
}

/** Saves what a search finds, beyond the page on the screen. */
export function ExportFound<Item>(props: {
  url: string;
  list: "journeys" | "messages";
  columns: Column<Item>[];
}) {
  const save = useAction(async () => {
    try {
      const { items, isWhole } = await gather<Item>(props.url, props.list, MOST_EXPORTED);
      exportRows(props.list, props.columns, items);
      if (!isWhole) {
        toast(t.cut(formatCount(items.length)), "warn");
      }
    } catch (error) {
      toast(toApiError(error).message, "bad");
    }
  });
  return (
    <Button kind="quiet" small icon="download" busy={save.busy} onClick={save.run}>
      {t.export}
    </Button>
  );
}
