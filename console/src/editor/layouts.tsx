// The fields that hold other fields: cards, blocks and nested objects.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button, Card } from "../ui";
import { type Field, FieldGrid, FieldList, type Fields } from "./field";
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

/** The keys of a nested object, which is left out while it is empty unless it `stays`. */
export function within(key: string, fields: Fields, { stays = false } = {}): Field {
  const inner = (parent: Slot) => {
    const slot = parent.at(key);
    return stays ? slot : new Slot(slot.value, slot.saved, (value) => slot.fill(value), slot.path);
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
