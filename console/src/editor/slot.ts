// A place in the definition that is being edited. A control changes only its own, so whatever the
// form has no field for stays as it was.
import { pointerTo } from "../ui";
import {
  inOrderOf,
  isBlank,
  isItem,
  itemOf,
  memberOf,
  withMember,
  type Path,
  type Value,
} from "./json";

/** In the bus's kinds, "-" and "_" in a key are the same. */
export const dashed = (key: string | number) => String(key).replaceAll("_", "-");

export class Slot {
  constructor(
    readonly value: Value,
    /** What the broker has in this place. */
    readonly saved: Value,
    /** Undefined removes it. */
    readonly set: (value: Value) => void,
    readonly path: Path = [],
  ) {}

  /** What the broker's errors call it, but with dashes. */
  get pointer(): string {
    return this.path.map(dashed).reduce(pointerTo, "");
  }

  /** As the definition spells it, if it has it. */
  spelled(key: string): string {
    const known = [...Object.keys(itemOf(this.value)), ...Object.keys(itemOf(this.saved))];
    return known.find((one) => dashed(one) === dashed(key)) ?? key;
  }

  at(wanted: string | number): Slot {
    const key = typeof wanted === "number" ? wanted : this.spelled(wanted);
    const set = (value: Value) => {
      const changed = withMember(this.value, key, value);
      this.set(isItem(changed) ? inOrderOf(this.saved, changed) : changed);
    };
    return new Slot(memberOf(this.value, key), memberOf(this.saved, key), set, [...this.path, key]);
  }

  /** A blank is left out unless it was saved, so typing and erasing is no change. */
  fill(value: Value): void {
    if (!isBlank(value)) {
      this.set(value);
    } else {
      this.set(isBlank(this.saved) ? this.saved : undefined);
    }
  }
}
