// Lists of objects, and objects whose keys the reader chooses, as rows to add, move and remove.
import { useRef } from "preact/hooks";
import { classes } from "../lib/classes";
import { common } from "../lib/words";
import { Button, FieldGroup } from "../ui";
import { type Field, FieldGrid, type Fields } from "./field";
import { isBlank, itemOf, type Json, listOf, textOf, type Value, without } from "./json";
import { custom } from "./layouts";
import { dashed, Slot } from "./slot";
import { useTyped } from "./typed";
import { t } from "./words";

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
  /** A fault of the item that the page has found by itself. */
  fault?: (item: Json, index: number) => string | undefined;
}

export function Repeat({ slot, ...repetition }: Repetition & { slot: Slot }) {
  const { add, title, fields, only, compact, fault } = repetition;
  const items = listOf(slot.value);
  // Each item keeps its controls as it moves, and so the focus and what they remember.
  const { current: ids } = useRef<symbol[]>([]);
  items.forEach((_, index) => (ids[index] ??= Symbol()));
  const move = (from: number, to?: number) => {
    const moved = <T,>(all: T[]) => {
      const taken = all.splice(from, 1);
      if (to !== undefined) {
        all.splice(to, 0, ...taken);
      }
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
            <FieldGroup
              label={name}
              hideLabel={compact}
              pointer={slot.at(index).pointer}
              error={fault?.(item, index)}
            >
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

export const nameOfRow = (row: Value) => textOf(itemOf(row).name);

/** Rows that stand for an object's members, so that the broker's errors call each by its name. */
export class NamedRows extends Slot {
  override at(index: string | number): Slot {
    const { value, saved, set } = super.at(index);
    return new Slot(value, saved, set, [...this.path, nameOfRow(value)]);
  }
}

interface Members extends Omit<Repetition, "only" | "fault"> {
  /** The keys that other fields edit. */
  except?: string[];
}

function MemberRows({ slot, except = [], ...repetition }: Members & { slot: Slot }) {
  const others = except.map((key) => slot.spelled(key));
  const own = without(itemOf(slot.value), others);
  const isTaken = (rows: Json[], index: number) =>
    except.map(dashed).includes(dashed(nameOfRow(rows[index]))) ||
    rows.slice(0, index).map(nameOfRow).includes(nameOfRow(rows[index]));
  const [rows, type] = useTyped<Json[]>(
    own,
    (all) => Object.entries(itemOf(all)).map(([name, value]) => ({ name, value })),
    (typed) =>
      Object.fromEntries(
        typed
          .filter((_, index) => !isTaken(typed, index))
          .map((row) => [nameOfRow(row), itemOf(row).value ?? null]),
      ),
  );
  const set = (next: Value) =>
    slot.fill({ ...without(itemOf(slot.value), Object.keys(own)), ...itemOf(type(listOf(next))) });
  return (
    <Repeat
      {...repetition}
      slot={new NamedRows(rows, undefined, set, slot.path)}
      only={() => true}
      fault={(row, index) => (isTaken(rows, index) ? t.leftOut(nameOfRow(row)) : undefined)}
    />
  );
}

/** An object with any keys, as rows that each have a `name` and a `value`. */
export function members(key: string, repetition: Members): Field {
  return {
    ...custom((parent) => <MemberRows {...repetition} slot={parent.at(key)} />),
    isSet: (parent) => !isBlank(parent.at(key).value),
  };
}
