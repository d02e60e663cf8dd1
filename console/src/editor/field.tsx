// What a form is made of. A form is a list of fields, which fields.tsx and layouts.tsx make.
import { type ComponentChildren, createContext, Fragment } from "preact";
import type { Slot } from "./slot";

export interface Field {
  /** Draws the controls for some keys of the object in the slot. */
  draw: (parent: Slot) => ComponentChildren;
  /** Whether it differs from its default. If not, it may hide behind "More settings". */
  isSet?: (parent: Slot) => boolean;
}

/** False stands for a field that does not apply just now. */
export type Fields = readonly (Field | false)[];

/** The pointers of the fields that name the definition. */
export const Identity = createContext({ pointers: [] as string[], isNew: true });

export function FieldList({ fields, slot }: { fields: Fields; slot: Slot }) {
  return (
    <>
      {fields.map((field, index) => (
        <Fragment key={index}>{field && field.draw(slot)}</Fragment>
      ))}
    </>
  );
}

export function FieldGrid(props: { fields: Fields; slot: Slot }) {
  return (
    <div class="editor-grid">
      <FieldList {...props} />
    </div>
  );
}
