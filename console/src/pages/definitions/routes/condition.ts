// The condition of a `filter` step, which may be made of further ones.
import {
  anyValue,
  block,
  choice,
  type Fields,
  type Item,
  itemOf,
  list,
  more,
  oneOf,
  pairs,
  repeat,
  text,
  within,
} from "../../../editor";
import { words } from "../../../lib/i18n";
import { common } from "../../../lib/words";
import { ENVELOPE_FIELDS } from "../bus_fields";
import { shared } from "../words";

const t = words({
  tests: ["Tests", "Проверяет"],
  document: ["The document", "Документ"],
  envelope: ["The envelope", "Конверт"],
  all: ["All of these", "Все условия"],
  any: ["Any of these", "Любое из условий"],
  not: ["The opposite", "Отрицание"],
  condition: ["Condition", "Условие"],
  addCondition: ["Add a condition", "Добавить условие"],
  namespaces: ["Namespaces", "Пространства имён"],
  otherTests: ["Other tests", "Другие проверки"],
  equals: ["Equals", "Равно"],
  "not-equals": ["Does not equal", "Не равно"],
  in: ["Is one of", "Одно из"],
  exists: ["Exists", "Существует"],
  pattern: ["Matches the expression", "Подходит под выражение"],
  "greater-than": ["Greater than", "Больше"],
  "at-least": ["At least", "Не меньше"],
  "less-than": ["Less than", "Меньше"],
  "at-most": ["At most", "Не больше"],
});

const BOUNDS = ["greater-than", "at-least", "less-than", "at-most"] as const;
const TESTS = ["equals", "not-equals", "in", "exists", "pattern", ...BOUNDS];

export const FRESH_CONDITION = { path: "" };

function tests(): Fields {
  const others = [
    anyValue("not-equals", t["not-equals"]),
    list("in", t.in),
    choice("exists", t.exists, { "": "—", true: common.yes, false: common.no }),
    text("pattern", t.pattern),
    ...BOUNDS.map((key) => text(key, t[key])),
  ];
  return [anyValue("equals", t.equals), more(others, t.otherTests)];
}

export function condition(item: Item): Fields {
  const required = { required: true };
  const path = text("path", shared.path, required);
  const field = text("envelope", shared.envelopeField, { ...required, suggest: ENVELOPE_FIELDS });
  const xpath = [text("xpath", "XPath", required), pairs("namespaces", t.namespaces)];
  const several = (key: "all" | "any") => {
    const each = repeat(key, {
      add: { [t.addCondition]: FRESH_CONDITION },
      title: (_, place) => `${t.condition} ${place}`,
      fields: (one) => condition(itemOf(one)),
    });
    return { label: t[key], fresh: { [key]: [FRESH_CONDITION] }, fields: [each] };
  };
  const opposite =
    "not" in item && block(t.condition, [within("not", condition(itemOf(item.not)))]);
  return [
    oneOf(t.tests, [
      { label: t.document, fresh: FRESH_CONDITION, also: TESTS, fields: [path, ...tests()] },
      { label: t.envelope, fresh: { envelope: "" }, also: TESTS, fields: [field, ...tests()] },
      { label: "XPath", fresh: { xpath: "" }, also: ["namespaces"], fields: xpath },
      several("all"),
      several("any"),
      { label: t.not, fresh: { not: FRESH_CONDITION }, fields: [opposite] },
    ]),
  ];
}
