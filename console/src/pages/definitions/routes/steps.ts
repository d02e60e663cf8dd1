// A list of steps, each with the fields of its sort (docs/steps.md).
import {
  type Field,
  type Fields,
  flag,
  type Item,
  itemOf,
  type Json,
  more,
  number,
  oneOf,
  pairs,
  repeat,
  text,
  within,
} from "../../../editor";
import { wordFor, words } from "../../../lib/i18n";
import { endpoint } from "../endpoint";
import { condition, FRESH_CONDITION } from "./condition";
import { charset, encoding, from, reading, to, writing } from "./formats";
import { mappedFields, valueTables } from "./mapping";

export const stepNames = words({
  convert: ["Convert", "Конвертация"],
  map: ["Map fields", "Сопоставление полей"],
  filter: ["Filter", "Фильтр"],
  split: ["Split", "Разбиение"],
  xslt: ["XSLT", "XSLT"],
  validate: ["Validate", "Проверка по схеме"],
  call: ["Call a service", "Вызов сервиса"],
});

const t = words({
  formatSettings: ["Format settings", "Настройки формата"],
  each: ["A result for each of", "Результат для каждого из"],
  whole: ["The whole document", "Весь документ"],
  items: ["Path of the items", "Путь к элементам"],
  topItems: ["The top ones", "Верхнего уровня"],
  size: ["Items in a part", "Элементов в части"],
  keepRest: ["Keep the rest in each", "Сохранять остальное"],
  allowEmpty: ["Drop it if empty", "Отбрасывать пустое"],
  stylesheet: ["Stylesheet", "Таблица стилей"],
  parameters: ["Parameters", "Параметры"],
  parametersHint: [
    'A text, or an envelope field as {"envelope": "source"}',
    'Текст или поле конверта в виде {"envelope": "source"}',
  ],
  against: ["Against", "Вид схемы"],
  schema: ["Schema", "Схема"],
});

const longText = { rows: 8, wide: true, required: true };

function validation(): Fields {
  const schema = (key: string, label: string) => ({
    label,
    fresh: { [key]: "" },
    fields: [text(key, t.schema, longText)],
  });
  const schemas = [schema("xsd", "XSD"), schema("json-schema", "JSON Schema")];
  return [oneOf(t.against, schemas), more([charset()])];
}

const sorts: Record<keyof typeof stepNames, { fresh: Item; fields: (step: Item) => Fields }> = {
  convert: {
    fresh: { to: "json" },
    fields: (step) => [from(), to(), more([...reading(step), ...writing(step)], t.formatSettings)],
  },
  map: {
    fresh: { fields: [{}] },
    fields: (step) => [
      from(),
      to(),
      text("each", t.each, { placeholder: t.whole }),
      more([...reading(step), ...writing(step)], t.formatSettings),
      mappedFields(Object.keys(itemOf(step.tables))),
      valueTables(),
    ],
  },
  filter: {
    fresh: FRESH_CONDITION,
    fields: (step) => [...condition(step), more([from(), ...reading(step)], t.formatSettings)],
  },
  split: {
    fresh: {},
    fields: (step) => [
      text("path", t.items, { placeholder: t.topItems }),
      number("size", t.size),
      flag("keep-rest", t.keepRest),
      flag("allow-empty", t.allowEmpty),
      more([from(), ...reading(step), ...encoding()], t.formatSettings),
    ],
  },
  xslt: {
    fresh: {},
    fields: () => [
      text("stylesheet", t.stylesheet, longText),
      pairs("parameters", t.parameters, { typed: true, hint: t.parametersHint }),
      more([charset()]),
    ],
  },
  validate: { fresh: { xsd: "" }, fields: validation },
  call: { fresh: {}, fields: () => endpoint([], "http://127.0.0.1:8090/enrich") },
};

export const sortOf = (step: Json) => Object.keys(itemOf(step))[0] ?? "";

function fieldsOf(step: Json): Fields {
  const name = sortOf(step);
  const sort = Object.entries(sorts).find(([key]) => key === name)?.[1];
  return sort ? [within(name, sort.fields(itemOf(itemOf(step)[name])), { stays: true })] : [];
}

export function steps(): Field {
  const add = Object.entries(sorts).map(([name, { fresh }]): [string, Json] => [
    wordFor(stepNames, name),
    { [name]: fresh },
  ]);
  return repeat("steps", {
    add: Object.fromEntries(add),
    title: (step, place) => `${place}. ${wordFor(stepNames, sortOf(step))}`,
    fields: fieldsOf,
  });
}
