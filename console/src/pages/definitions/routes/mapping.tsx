// The fields of a `map` step: a row for each field of the result, and its tables of values.
import {
  anyValue,
  choice,
  constant,
  custom,
  type Field,
  type Fields,
  flag,
  isItem,
  isSame,
  type Item,
  itemFrom,
  itemOf,
  type Json,
  list,
  listOf,
  memberOf,
  members,
  more,
  NamedRows,
  nameOfRow,
  oneOf,
  pairs,
  repeat,
  Repeat,
  Slot,
  text,
  textOf,
  type Value,
  without,
} from "../../../editor";
import { words } from "../../../lib/i18n";
import { common } from "../../../lib/words";
import { ENVELOPE_FIELDS } from "../bus_fields";
import { shared } from "../words";
import { decimal } from "./formats";

const t = words({
  field: ["Field", "Поле"],
  addField: ["Add a field", "Добавить поле"],
  takes: ["From", "Откуда"],
  document: ["Document", "Документ"],
  constant: ["Constant", "Константа"],
  envelope: ["Envelope", "Конверт"],
  joined: ["Joined parts", "Склейка"],
  nested: ["Subfields", "Подполя"],
  part: ["Part", "Часть"],
  addPart: ["Add a part", "Добавить часть"],
  each: ["A list: for each of", "Список: для каждого из"],
  required: ["Required", "Обязательное"],
  fallback: ["If it is empty", "Если пусто"],
  lookup: ["Look up in", "Заменить по таблице"],
  otherwise: ["If not in the table", "Если нет в таблице"],
  formats: ["Date formats", "Форматы даты"],
  outputFormat: ["Output date format", "Формат даты результата"],
  options: ["Options", "Параметры"],
  table: ["Table", "Таблица"],
  addTable: ["Add a table of values", "Добавить таблицу замен"],
  entries: ["Values", "Замены"],
  was: ["Value", "Значение"],
  becomes: ["Becomes", "Заменить на"],
});

const types = words({
  "": ["As it is", "Как есть"],
  string: ["Text", "Строка"],
  number: ["Number", "Число"],
  integer: ["Integer", "Целое"],
  boolean: ["Yes or no", "Да или нет"],
  date: ["Date", "Дата"],
  any: ["A full copy", "Копия"],
});

const entries = (key: string, label: string) =>
  pairs(key, label, { typed: true, nameLabel: t.was, valueLabel: t.becomes });

/** A text is short for its path. */
const expanded = (rule: Json): Item =>
  typeof rule === "object" ? itemOf(rule) : { path: textOf(rule) };

function rowsOf(fields: Value): Item[] {
  return isItem(fields)
    ? Object.entries(fields).map(([name, rule]) => ({ name, ...expanded(rule) }))
    : listOf(fields).map((rule) => (isItem(rule) ? rule : { name: textOf(rule) }));
}

/**
 * An object, as people write them, unless they were a list or an object cannot hold the names: one
 * is missing or given twice, which the broker then says at that row.
 */
function fieldsOf(rows: Json[], saved: Value): Json {
  const names = rows.map(nameOfRow);
  const fits = (name: string, at: number) => name !== "" && names.indexOf(name) === at;
  if (Array.isArray(saved)) {
    return rows.map((row) => saved.find((old) => isSame(row, { name: old })) ?? row);
  }
  if (!names.every(fits)) {
    return rows;
  }
  const member = (row: Json): [string, Json] => {
    const rule = without(itemOf(row), ["name"]);
    const isShort = Object.keys(rule).join() === "path" && !isItem(memberOf(saved, nameOfRow(row)));
    return [nameOfRow(row), isShort ? textOf(rule.path) : rule];
  };
  return itemFrom(rows.map(member));
}

function rule(row: Item, tables: string[]): Fields {
  const path = text("path", shared.path, { placeholder: nameOfRow(row) });
  const envelope = text("envelope", shared.envelopeField, {
    required: true,
    suggest: ENVELOPE_FIELDS,
  });
  const isObject = "fields" in row;
  const source = oneOf(t.takes, [
    { label: t.document, fresh: {}, also: ["path"], fields: [path] },
    { label: t.constant, fresh: { value: "" }, fields: [constant("value", common.value)] },
    { label: t.envelope, fresh: { envelope: "" }, fields: [envelope] },
    { label: t.joined, fresh: { concat: [{}] } },
    { label: t.nested, fresh: { fields: [{}] }, also: ["path"], fields: [path] },
  ]);
  const each = text("each", t.each);
  const lookup = isItem(row.lookup)
    ? entries("lookup", t.lookup)
    : text("lookup", t.lookup, { suggest: { options: tables } });
  const hasFormat = Object.keys(row).some((key) => key.endsWith("format"));
  const isDate = row.type === "date" || hasFormat;
  const options = [
    !isObject && each,
    anyValue("default", t.fallback),
    lookup,
    anyValue("otherwise", t.otherwise),
    decimal(),
    flag("required", t.required, { wide: true }),
  ];
  return [
    source,
    (!isObject || "type" in row) && choice("type", common.type, types),
    isObject && each,
    isDate && list("format", t.formats, { placeholder: "DD.MM.YYYY" }),
    isDate && text("output-format", t.outputFormat, { placeholder: "ISO 8601" }),
    more(options, t.options),
    "concat" in row && parts(tables),
    isObject && mappedFields(tables),
  ];
}

function parts(tables: string[]): Field {
  const { draw } = repeat("concat", {
    compact: true,
    add: { [t.addPart]: {} },
    title: (_, place) => `${t.part} ${place}`,
    fields: (part) => rule(itemOf(part), tables),
  });
  return {
    draw: ({ value, saved, set, path }) => {
      const concat = listOf(itemOf(value).concat).map(expanded);
      return draw(new Slot({ ...itemOf(value), concat }, saved, set, path));
    },
  };
}

export function mappedFields(tables: string[]): Field {
  return custom((parent) => {
    const { value, saved, set, path } = parent.at("fields");
    const Rows = isItem(value) ? NamedRows : Slot;
    const write = (rows: Value) => set(fieldsOf(listOf(rows), saved));
    return (
      <Repeat
        compact
        slot={new Rows(rowsOf(value), rowsOf(saved), write, path)}
        add={{ [t.addField]: {} }}
        title={(row, place) => `${t.field} ${nameOfRow(row) || place}`}
        fields={(row) => [text("name", t.field, { required: true }), ...rule(itemOf(row), tables)]}
      />
    );
  });
}

export const valueTables = () =>
  members("tables", {
    add: { [t.addTable]: {} },
    title: (row, place) => `${t.table} ${nameOfRow(row) || place}`,
    fields: () => [text("name", common.name, { required: true }), entries("value", t.entries)],
  });
