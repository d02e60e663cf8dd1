// A table of the rows that it is given. On a phone, each row becomes a card.
import "./table.css";
import type { ComponentChildren } from "preact";
import { classes } from "../lib/classes";
import { type CsvValue, downloadCsv } from "../lib/download";
import { formatCount } from "../lib/format";
import { words } from "../lib/i18n";
import { Button } from "./button";
import { Icon } from "./icon";

const t = words({
  previous: ["Previous page", "Предыдущая страница"],
  next: ["Next page", "Следующая страница"],
  of: ["of", "из"],
});

export interface Column<Row> {
  title: string;
  /** The row's field, with dots for a nested one. It is what is shown, sorted by and exported. */
  field?: string;
  /** What to show instead. */
  cell?: (row: Row) => ComponentChildren;
  /** What to export instead. A column with neither this nor `field` is not exported. */
  csv?: (row: Row) => CsvValue;
  sortable?: false;
  /** Aligned right, and sorted from the largest. */
  numeric?: boolean;
  /** For buttons or checkboxes: as narrow as can be, with a title for screen readers only. */
  controls?: boolean;
  /** Left out on a phone. */
  minor?: boolean;
  /** Sentences, which on a phone get the whole width and no title. */
  prose?: boolean;
}

export interface Order {
  field: string;
  reverse: boolean;
}

export function valueAt(row: unknown, field: string): CsvValue {
  const value = field
    .split(".")
    .reduce((inner, name) => (inner as Record<string, unknown> | undefined)?.[name], row);
  return Array.isArray(value) ? value.join(", ") : (value as CsvValue);
}

export function exportRows<Row>(name: string, columns: Column<Row>[], rows: Row[]): void {
  const kept = columns.filter((column) => column.csv ?? column.field);
  const cells = (row: Row) =>
    kept.map(({ csv, field = "" }) => (csv ? csv(row) : valueAt(row, field)));
  downloadCsv(name, [kept.map((column) => column.title), ...rows.map(cells)]);
}

function content<Row>({ cell, field = "" }: Column<Row>, row: Row): ComponentChildren {
  if (cell) {
    return cell(row);
  }
  const value = valueAt(row, field);
  return typeof value === "number" ? formatCount(value) : value;
}

const kindOf = <Row,>({ numeric, controls, minor, prose }: Column<Row>) =>
  classes(numeric && "numeric", controls && "controls", minor && "minor", prose && "prose");

export interface TableProps<Row> {
  /** Its name for screen readers. */
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row) => string | number;
  order?: Order;
  onOrder?: (order: Order) => void;
}

function Heading<Row>({
  column,
  order,
  onOrder,
}: { column: Column<Row> } & Partial<TableProps<Row>>) {
  const { title, field, numeric = false } = column;
  if (!onOrder || !field || column.sortable === false) {
    return (
      <th scope="col" class={kindOf(column)}>
        <span class={classes(column.controls && "visually-hidden")}>{title}</span>
      </th>
    );
  }
  const current = order?.field === field ? order : undefined;
  return (
    <th
      scope="col"
      class={classes(kindOf(column), "sortable")}
      aria-sort={current && (current.reverse ? "descending" : "ascending")}
    >
      <button
        type="button"
        onClick={() => onOrder({ field, reverse: current ? !current.reverse : numeric })}
      >
        {title}
        {current && <Icon name={current.reverse ? "arrowDown" : "arrowUp"} size={13} />}
      </button>
    </th>
  );
}

export function Table<Row>({ label, columns, rows, rowKey, order, onOrder }: TableProps<Row>) {
  const lead = columns.find((column) => !column.controls);
  return (
    <div class="table-frame">
      <table class="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.title} {...{ column, order, onOrder }} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map((column) => (
                <td
                  key={column.title}
                  class={classes(kindOf(column), column === lead && "lead")}
                  data-title={column.title}
                >
                  <div>{content(column, row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagerProps {
  /** From 1. */
  page: number;
  pageSize: number;
  count: number;
  onPage: (page: number) => void;
}

export function Pager({ page, pageSize, count, onPage }: PagerProps) {
  if (count <= pageSize) {
    return null;
  }
  const last = Math.min(page * pageSize, count);
  return (
    <div class="table-footer row end">
      <span class="muted small">
        {formatCount((page - 1) * pageSize + 1)}–{formatCount(last)} {t.of} {formatCount(count)}
      </span>
      <Button
        small
        icon="chevronLeft"
        label={t.previous}
        disabled={page <= 1}
        onClick={() => onPage(page - 1)}
      />
      <Button
        small
        icon="chevronRight"
        label={t.next}
        disabled={last >= count}
        onClick={() => onPage(page + 1)}
      />
    </div>
  );
}
