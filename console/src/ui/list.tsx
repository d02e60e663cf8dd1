// A table with a filter, an order, pages and an export, all kept in the link. The server does the
// work for a ServerList, and the browser for a LocalList.
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { api, type Paged } from "../lib/api";
import { POLL_MS, useAction, useApi, useDebounced } from "../lib/hooks";
import { words } from "../lib/i18n";
import { useQuery } from "../lib/router";
import { withQuery } from "../lib/url";
import { Button } from "./button";
import { Icon } from "./icon";
import { Empty, ErrorNotice, Loaded } from "./states";
import { type Column, exportRows, type Order, Pager, Table, valueAt } from "./table";

const t = words({
  filter: ["Filter by name", "Фильтр по имени"],
  export: ["Export CSV", "Скачать CSV"],
  noMatch: ["Nothing matches", "Ничего не найдено"],
  clear: ["Clear the filter", "Сбросить фильтр"],
});

const LARGEST_PAGE = 500;

interface ListProps<Row> {
  label: string;
  columns: Column<Row>[];
  rowKey: (row: Row) => string | number;
  /** What it shows when there are no rows, usually an Empty. */
  empty: ComponentChildren;
  /** The field to sort by at first, after a minus for the largest first. */
  sort?: string;
  pageSize?: number;
  /** The filter's label, or false for no filter. */
  filter?: string | false;
  /** Further filters. One that changes should also clear the query's `page`. */
  toolbar?: ComponentChildren;
  /** The name of the exported file, if it can be exported. */
  csv?: string;
  /** Put before `name`, `sort` and `page` in the link, where a view has two lists. */
  prefix?: string;
}

function useView<Row>({ prefix = "", sort = "", pageSize = 50 }: ListProps<Row>) {
  const [query, setQuery] = useQuery();
  const sorted = query[`${prefix}sort`] ?? sort;
  const set = (name: string, value: string | number) =>
    setQuery({ [`${prefix}page`]: null, [prefix + name]: value });
  return {
    pageSize,
    name: query[`${prefix}name`] ?? "",
    page: Math.max(1, Math.trunc(Number(query[`${prefix}page`])) || 1),
    order: { field: sorted.replace(/^-/, ""), reverse: sorted.startsWith("-") },
    onName: (name: string) => set("name", name),
    onPage: (page: number) => set("page", page > 1 ? page : ""),
    onOrder: ({ field, reverse }: Order) => set("sort", (reverse ? "-" : "") + field),
  };
}

type View = ReturnType<typeof useView>;

export function SearchBox(props: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}) {
  return (
    <div class="search-box">
      <Icon name="filter" />
      <input
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        value={props.value}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
    </div>
  );
}

function Bar<Row>(props: ListProps<Row> & { view: View; allRows: () => Promise<Row[]> }) {
  const { filter = t.filter, toolbar, csv, view } = props;
  const save = useAction(async () => exportRows(csv ?? "", props.columns, await props.allRows()));
  if (!filter && !toolbar && !csv) {
    return null;
  }
  return (
    <>
      <div class="table-bar row">
        {filter && <SearchBox label={filter} value={view.name} onChange={view.onName} />}
        {toolbar}
        {csv && (
          <div class="table-export">
            <Button kind="quiet" small icon="download" busy={save.busy} onClick={save.run}>
              {t.export}
            </Button>
          </div>
        )}
      </div>
      <ErrorNotice error={save.error} />
    </>
  );
}

function Rows<Row>(props: ListProps<Row> & { view: View; rows: Row[]; count: number }) {
  const { view, rows, count } = props;
  const lastPage = Math.max(1, Math.ceil(count / view.pageSize));
  useEffect(() => {
    if (view.page > lastPage) {
      view.onPage(lastPage);
    }
  }, [view.page, lastPage]);
  if (count === 0 && view.name) {
    const clear = <Button onClick={() => view.onName("")}>{t.clear}</Button>;
    return <Empty icon="search" title={t.noMatch} action={clear} />;
  }
  return count === 0 ? (
    <>{props.empty}</>
  ) : (
    <>
      <Table {...props} rows={rows} order={view.order} onOrder={view.onOrder} />
      <Pager {...view} count={count} />
    </>
  );
}

interface ServerListProps<Row> extends ListProps<Row> {
  /** A list of the API, with any query of its own. */
  source: string;
  /** With this, only the columns' fields and these are asked for. */
  fields?: string[];
  every?: number;
}

export function ServerList<Row>(props: ServerListProps<Row>) {
  const { source, fields, columns, every = POLL_MS } = props;
  const view = useView(props);
  const url = withQuery(source, {
    name: useDebounced(view.name),
    sort: view.order.field,
    sort_reverse: view.order.reverse,
    columns:
      fields && [...new Set([...columns.flatMap((each) => each.field ?? []), ...fields])].join(),
  });
  const list = useApi<Paged<Row>>(withQuery(url, { page: view.page, page_size: view.pageSize }), {
    every,
  });
  const allRows = async () => {
    const rows: Row[] = [];
    for (let page = 1, pages = 1; page <= pages; page++) {
      const answer = await api.get<Paged<Row>>(url, { page, page_size: LARGEST_PAGE });
      rows.push(...answer.items);
      pages = answer.page_count;
    }
    return rows;
  };
  return (
    <>
      <Bar {...props} {...{ view, allRows }} />
      <Loaded of={list}>
        {({ items, filtered_count }) => (
          <Rows {...props} view={view} rows={items} count={filtered_count} />
        )}
      </Loaded>
    </>
  );
}

const collator = new Intl.Collator(undefined, { numeric: true });

interface LocalListProps<Row> extends ListProps<Row> {
  rows: Row[];
  /** The text that the filter searches. It is the row's key unless given. */
  text?: (row: Row) => string;
}

export function LocalList<Row>(props: LocalListProps<Row>) {
  const view = useView(props);
  const { name, order, page, pageSize } = view;
  const text = props.text ?? props.rowKey;
  const kept = props.rows.filter((row) =>
    String(text(row)).toLowerCase().includes(name.toLowerCase()),
  );
  if (order.field) {
    kept.sort((first, second) => {
      const [a, b] = [valueAt(first, order.field), valueAt(second, order.field)];
      const numeric = typeof a === "number" && typeof b === "number";
      const sign = numeric ? a - b : collator.compare(String(a ?? ""), String(b ?? ""));
      return order.reverse ? -sign : sign;
    });
  }
  return (
    <>
      <Bar {...props} view={view} allRows={() => Promise.resolve(kept)} />
      <Rows
        {...props}
        view={view}
        rows={kept.slice((page - 1) * pageSize, page * pageSize)}
        count={kept.length}
      />
    </>
  );
}
