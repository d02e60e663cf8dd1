// The fields that hold other fields: cards, nested objects, alternatives and lists.
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { classes } from "../lib/classes";
import { common } from "../lib/words";
import { Button, Card, CheckField, FieldGroup, SelectField } from "../ui";
import { type Field, FieldGrid, FieldList, type Fields } from "./field";
import { inOrderOf, isBlank, type Item, itemOf, type Json, listOf, without } from "./json";
import { Slot } from "./slot";
import { t } from "./words";

const anySet = (fields: Fields, slot: Slot) => fields.some((one) => one && one.isSet?.(slot));

export function section(title: string, fields: Fields, description?: string): Field {
  return {
    draw: (slot) => (
      <Card {...{ title, description }}>
        <FieldGrid {...{ fields, slot }} />
      </Card>
    ),
  };
}

/** Anything else, on a row of its own. */
export function custom(draw: (parent: Slot) => ComponentChildren): Field {
  return { draw: (parent) => <div class="editor-wide">{draw(parent)}</div> };
}

/** The keys of a nested object, which is left out while it is empty. */
export function within(key: string, fields: Fields): Field {
  const inner = (parent: Slot) => {
    const slot = parent.at(key);
    return new Slot(slot.value, slot.saved, (value) => slot.fill(value), slot.path);
  };
  return {
    isSet: (parent) => anySet(fields, inner(parent)),
    draw: (parent) => <FieldList key={key} fields={fields} slot={inner(parent)} />,
  };
}

/** Fields under a small heading, which start on a new row. */
export function block(title: string, fields: Fields, hint?: string): Field {
  return {
    isSet: (slot) => anySet(fields, slot),
    draw: (slot) => (
      <fieldset class="editor-block editor-wide">
        <legend>{title}</legend>
        {hint && <p class="muted small">{hint}</p>}
        <FieldGrid {...{ fields, slot }} />
      </fieldset>
    ),
  };
}

function More({ fields, slot, label }: { fields: Fields; slot: Slot; label: string }) {
  const [isOpen, setOpen] = useState(false);
  // One that has been shown stays, or it would vanish under the hand that erases it.
  const [shown] = useState(() => new Set<number>());
  fields.forEach((field, index) => field && field.isSet?.(slot) && shown.add(index));
  const visible = fields.map((field, index) => (isOpen || shown.has(index)) && field);
  return (
    <>
      <FieldList fields={visible} slot={slot} />
      {fields.some((field, index) => field && !shown.has(index)) && (
        <div class="editor-wide editor-more">
          <Button
            small
            kind="quiet"
            icon="settings"
            expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            {label}
          </Button>
        </div>
      )}
    </>
  );
}

/** Shows those that are set, and the rest when asked. */
export function more(fields: Fields, label = t.more): Field {
  return {
    isSet: (slot) => anySet(fields, slot),
    draw: (slot) => <More {...{ fields, slot, label }} />,
  };
}

export interface Case {
  label: string;
  /** What choosing it adds. Its keys tell it from the other cases; the one with none is the default. */
  fresh: Item;
  /** Further keys that go when another case is chosen. */
  also?: string[];
  fields?: Fields;
}

function caseOf(cases: Case[], slot: Slot): number {
  const fits = ({ fresh }: Case) => Object.keys(fresh).every((key) => key in itemOf(slot.value));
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
  const { fresh = {}, also = [], fields = [] } = cases[index] ?? {};
  const item = itemOf(slot.value);
  // What was typed for a case is there again when the reader comes back to it.
  const left = useRef<Item[]>([]);
  const choose = (next: number) => {
    const rest = without(item, [...Object.keys(fresh), ...also]);
    left.current[index] = without(item, Object.keys(rest));
    slot.set(inOrderOf(slot.saved, { ...cases[next]?.fresh, ...left.current[next], ...rest }));
  };
  // Erasing a field must not turn its case into another.
  const blanks = Object.fromEntries(
    Object.entries(fresh).map(([key, one]) => [key, blankLike(one)]),
  );
  const inner = new Slot(
    slot.value,
    slot.saved,
    (value) => slot.set(inOrderOf(slot.value, { ...blanks, ...itemOf(value) })),
    slot.path,
  );
  const [key] = Object.keys(fresh);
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

export interface Repetition {
  /** A button for each sort of item that can be added. */
  add: Record<string, Json>;
  /** The number is from 1. */
  title: (item: Json, number: number) => string;
  fields: (item: Json) => Fields;
  /** The items that are this field's. Without it all are, and they can be reordered. */
  only?: (item: Json) => boolean;
  /** One row for each, with no heading. */
  compact?: boolean;
}

export function Repeat({ slot, add, title, fields, only, compact }: Repetition & { slot: Slot }) {
  const items = listOf(slot.value);
  // Each item keeps its controls as it moves, and so the focus and what they remember.
  const { current: ids } = useRef<symbol[]>([]);
  items.forEach((_, index) => (ids[index] ??= Symbol()));
  const move = (from: number, to?: number) => {
    const moved = <T,>(all: T[]) => {
      const taken = all.splice(from, 1);
      if (to !== undefined) all.splice(to, 0, ...taken);
      return all;
    };
    moved(ids);
    slot.set(moved([...items]));
  };
  const shown = items.flatMap((item, index) => (only?.(item) === false ? [] : [{ item, index }]));
  return (
    <div class="stack tight">
      {shown.map(({ item, index }, place) => {
        const name = title(item, place + 1);
        const tool = (icon: "arrowUp" | "arrowDown" | "trash", verb: string, to?: number) => (
          <Button
            small
            kind="quiet"
            icon={icon}
            label={`${verb}: ${name}`}
            disabled={to === -1 || to === items.length}
            onClick={() => move(index, to)}
          />
        );
        return (
          <div key={ids[index]} class={classes("editor-item", compact && "compact")}>
            <FieldGroup label={name} hideLabel={compact} pointer={slot.at(index).pointer}>
              <FieldGrid fields={fields(item)} slot={slot.at(index)} />
            </FieldGroup>
            <div class="editor-tools">
              {!only && tool("arrowUp", t.up, index - 1)}
              {!only && tool("arrowDown", t.down, index + 1)}
              {tool("trash", common.remove)}
            </div>
          </div>
        );
      })}
      <div class="row">
        {Object.entries(add).map(([label, fresh]) => (
          <Button key={label} small icon="plus" onClick={() => slot.set([...items, fresh])}>
            {label}
          </Button>
        ))}
      </div>
    </div>
  );
}

/** A list of objects. */
export function repeat(key: string, repetition: Repetition): Field {
  return {
    ...custom((parent) => <Repeat {...repetition} slot={parent.at(key)} />),
    isSet: (parent) => !isBlank(parent.at(key).value),
  };
}
