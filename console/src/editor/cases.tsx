// Alternatives, such as the sorts of login, of which a definition has one.
import { useRef } from "preact/hooks";
import { classes } from "../lib/classes";
import { CheckField, SelectField } from "../ui";
import { type Field, FieldList, type Fields } from "./field";
import { inOrderOf, isBlank, isItem, type Item, itemOf, type Json, without } from "./json";
import { within } from "./layouts";
import { dashed, Slot } from "./slot";

export interface Case {
  label: string;
  /** What choosing it adds. Its keys tell it from the others; one with none is the default. */
  fresh: Item;
  /** Further keys that go when another case is chosen. */
  also?: string[];
  fields?: Fields;
}

function caseOf(cases: Case[], slot: Slot): number {
  const fits = ({ fresh }: Case) =>
    Object.keys(fresh).every((key) => slot.at(key).value !== undefined);
  const scores = cases.map((one) => (fits(one) ? Object.keys(one.fresh).length : -1));
  return scores.indexOf(Math.max(...scores));
}

const blankLike = (value: Json) =>
  typeof value !== "object" ? "" : Array.isArray(value) ? [] : {};

interface OneOfProps {
  label: string;
  cases: Case[];
  slot: Slot;
  hint?: string;
  isCheckbox?: boolean;
}

function OneOf({ label, cases, slot, hint, isCheckbox }: OneOfProps) {
  const index = caseOf(cases, slot);
  const { fresh = {}, fields = [] } = cases[index] ?? {};
  const item = itemOf(slot.value);
  // What was typed for a case is there again when the reader comes back to it.
  const left = useRef<Item[]>([]);
  const keysOf = (one?: Case) =>
    [...Object.keys(one?.fresh ?? {}), ...(one?.also ?? [])].map((key) => slot.spelled(key));
  const choose = (next: number) => {
    const gone = keysOf(cases[index]).filter((key) => !keysOf(cases[next]).includes(key));
    const rest = without(item, gone);
    left.current[index] = without(item, Object.keys(rest));
    const earlier = left.current[next] ?? {};
    const missing = without(cases[next]?.fresh ?? {}, Object.keys(earlier).map(dashed));
    slot.set(inOrderOf(slot.saved, { ...missing, ...earlier, ...rest }));
  };
  // Erasing a field must not turn its case into another.
  const blanks = Object.fromEntries(
    Object.entries(fresh).map(([key, one]) => [slot.spelled(key), blankLike(one)]),
  );
  const inner = new Slot(
    slot.value,
    slot.saved,
    (value) => slot.set(inOrderOf(slot.value, { ...blanks, ...itemOf(value) })),
    slot.path,
  );
  // An object's own faults have no other field to be shown at.
  const key = Object.keys(fresh).find((one) => isItem(fresh[one]));
  const shared = { label, hint, pointer: key && slot.at(key).pointer };
  return (
    <>
      <div class={classes("editor-cell", isCheckbox && "editor-wide")}>
        {isCheckbox ? (
          <CheckField {...shared} value={index > 0} onChange={(on) => choose(Number(on))} />
        ) : (
          <SelectField
            {...shared}
            value={String(index)}
            options={cases.map((one, at) => ({ value: String(at), label: one.label }))}
            onChange={(next) => choose(Number(next))}
          />
        )}
      </div>
      <FieldList key={index} fields={fields} slot={inner} />
    </>
  );
}

export function oneOf(label: string, cases: Case[], hint?: string, isCheckbox = false): Field {
  return {
    isSet: (slot) => !isBlank(cases[caseOf(cases, slot)]?.fresh),
    draw: (slot) => <OneOf {...{ label, cases, slot, hint, isCheckbox }} />,
  };
}

/** The case of having that key, with these fields inside it. */
export function keyed(key: string, label: string, fields: Fields, fresh: Item = {}): Case {
  return { label, fresh: { [key]: fresh }, fields: [within(key, fields)] };
}

/** A nested object that a checkbox adds. */
export function optional(key: string, label: string, fields: Fields, hint?: string): Field {
  return oneOf(label, [{ label, fresh: {} }, keyed(key, label, fields)], hint, true);
}
