// Headers and arguments. Their values have types, since a headers exchange tells 5 from "5".
import type { Json } from "../../editor/json";
import { readTyped, showTyped } from "../../editor/typed";
import { words } from "../../lib/i18n";
import { type Pairs, PairsField, type ValueProps } from "../../ui";
import { nouns } from "./names";

const t = words({
  types: [
    'A number, true and false keep their types. To have them as text, write "5".',
    'Числа, true и false сохраняют свой тип. Чтобы получить текст, напишите "5".',
  ],
});

export type FieldTable = Record<string, unknown>;

export function tableOf(pairs: Pairs): FieldTable {
  return Object.fromEntries(
    pairs.filter(([name]) => name).map(([name, text]) => [name, readTyped(text)]),
  );
}

/** "region = ural, size = 5" */
export function describeTable(table: FieldTable): string {
  return Object.entries(table)
    .map(([name, value]) => `${name}\u00a0=\u00a0${showTyped(value as Json)}`)
    .join(", ");
}

interface TableFieldProps extends Omit<ValueProps<Pairs>, "label"> {
  of: "headers" | "arguments";
  names?: readonly string[];
}

export function TableField({ of, ...rest }: TableFieldProps) {
  return (
    <PairsField
      label={nouns[of]}
      addLabel={of === "headers" ? nouns.addHeader : nouns.addArgument}
      hint={rest.value.length > 0 && t.types}
      {...rest}
    />
  );
}
