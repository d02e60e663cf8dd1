// The keys by which a step reads and writes a document. Those of another format are not offered.
import {
  choice,
  type Field,
  type Fields,
  flag,
  type Item,
  list,
  number,
  Slot,
  text,
  textOf,
} from "../../../editor";
import { words } from "../../../lib/i18n";
import { commonCharsets } from "../../../ui/body/charset";

const t = words({
  from: ["Reads", "Читает"],
  to: ["Writes", "Пишет"],
  detect: ["Any format", "Любой формат"],
  charset: ["Character set", "Кодировка"],
  separator: ["Separator", "Разделитель"],
  decimal: ["Decimal mark", "Десятичный знак"],
  point: ["Point", "Точка"],
  comma: ["Comma", "Запятая"],
  decimalColumns: ["Only in the columns", "Только в столбцах"],
  header: ["Has a header row", "Есть заголовок"],
  columns: ["Columns", "Столбцы"],
  skipLines: ["Lines to skip", "Пропустить строк"],
  shortRows: ["Allow short rows", "Неполные строки"],
  trim: ["Trim spaces", "Обрезать пробелы"],
  lists: ["Always lists", "Всегда списки"],
  stripNamespaces: ["Drop namespaces", "Без пространств имён"],
  ordered: ["Keep the order in", "Хранить порядок в"],
  outputCharset: ["Output character set", "Кодировка результата"],
  mark: ["Byte-order mark", "Метка BOM"],
  root: ["Root element", "Корневой элемент"],
  row: ["Element of an item", "Элемент строки"],
  rows: ["Path of the rows", "Путь к строкам"],
  outputSeparator: ["Output separator", "Разделитель результата"],
  outputDecimal: ["Output decimal mark", "Десятичный знак результата"],
  outputHeader: ["Write a header row", "Писать заголовок"],
  outputColumns: ["Output columns", "Столбцы результата"],
  nested: ["A list in a row", "Список в строке"],
  refuse: ["Is an error", "Ошибка"],
  asJson: ["Is written as JSON", "Пишется как JSON"],
  newline: ["Line ends", "Концы строк"],
  guard: ["Guard formulas", "Экранировать формулы"],
});

const FORMATS = { xml: "XML", json: "JSON", csv: "CSV" };
const CHARSETS = { usual: "utf-8", suggest: { options: commonCharsets } };

export const charset = () => text("charset", t.charset, CHARSETS);

export const decimal = (key = "decimal", label = t.decimal) =>
  choice(key, label, { ".": t.point, ",": t.comma });

export const from = () => choice("from", t.from, { "": t.detect, ...FORMATS });

export const to = () => choice("to", t.to, FORMATS, { usual: "json" });

/** One that is set is shown whatever the format, since it can still be the cause of an error. */
function onlyIf(applies: boolean, step: Item, fields: Field[]): Fields {
  const slot = new Slot(step, undefined, () => undefined);
  return fields.map((field) => (applies || field.isSet?.(slot) === true) && field);
}

export function reading(step: Item): Fields {
  const format = textOf(step.from);
  const csv = [
    text("separator", t.separator, { usual: "," }),
    list("decimal-columns", t.decimalColumns),
    list("columns", t.columns, { wide: true }),
    number("skip-lines", t.skipLines, { usual: "0" }),
    flag("header", t.header, { on: true }),
    flag("short-rows", t.shortRows),
  ];
  const xml = [
    list("lists", t.lists),
    list("ordered", t.ordered),
    flag("strip-namespaces", t.stripNamespaces),
  ];
  return [
    charset(),
    decimal(),
    ...onlyIf(["", "csv"].includes(format), step, csv),
    ...onlyIf(["", "xml"].includes(format), step, xml),
    flag("trim", t.trim),
  ];
}

export const encoding = (): Fields => [
  text("output-charset", t.outputCharset, CHARSETS),
  flag("byte-order-mark", t.mark),
];

export function writing(step: Item): Fields {
  const xml = [text("root", t.root), text("row", t.row, { usual: "row" })];
  const csv = [
    text("rows", t.rows),
    list("output-columns", t.outputColumns, { wide: true }),
    text("output-separator", t.outputSeparator),
    decimal("output-decimal", t.outputDecimal),
    choice("nested", t.nested, { refuse: t.refuse, json: t.asJson }, { usual: "refuse" }),
    choice("newline", t.newline, { crlf: "CRLF", lf: "LF" }, { usual: "crlf" }),
    flag("output-header", t.outputHeader, { on: textOf(step.header) !== "false" }),
    flag("guard-formulas", t.guard),
  ];
  return [
    ...onlyIf(step.to === "xml", step, xml),
    ...onlyIf(step.to === "csv", step, csv),
    ...encoding(),
  ];
}
