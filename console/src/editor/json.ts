// Definitions as plain values: comparing them, and changing one without touching the original.
import { isLongInteger, itemFrom } from "./exact";

export type Json = string | number | boolean | null | Json[] | Item;
export interface Item {
  [key: string]: Json;
}
/** Undefined is a key that is absent. */
export type Value = Json | undefined;
export type Path = readonly (string | number)[];

export function isItem(value: unknown): value is Item {
  return (
    typeof value === "object" && value !== null && !Array.isArray(value) && !isLongInteger(value)
  );
}

export const itemOf = (value: Value): Item => (isItem(value) ? value : {});

/** Wherever the broker takes a list, it takes a single value too. */
export function listOf(value: Value): Json[] {
  if (value === undefined || value === null) {
    return [];
  }
  return Array.isArray(value) ? value : [value];
}

export function textOf(value: Value): string {
  if (value === undefined || value === null) {
    return "";
  }
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Not what every object inherits, since a field may well be called "constructor". */
export function memberOf(value: Value, key: string | number): Value {
  if (typeof key === "number") {
    return listOf(value)[key];
  }
  return isItem(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** The order of keys counts, as that of a step's fields is that of its output. */
export const isSame = (one: Value, other: Value) => JSON.stringify(one) === JSON.stringify(other);

export function isBlank(value: Value): boolean {
  return typeof value === "object" ? Object.keys(value ?? {}).length === 0 : textOf(value) === "";
}

export function without(item: Item, keys: readonly string[]): Item {
  return itemFrom(Object.entries(item).filter(([key]) => !keys.includes(key)));
}

export function withMember(parent: Value, key: string | number, value: Value): Json {
  if (typeof key === "number") {
    return listOf(parent).toSpliced(key, 1, ...(value === undefined ? [] : [value]));
  }
  return value === undefined ? without(itemOf(parent), [key]) : { ...itemOf(parent), [key]: value };
}

/** So that a key that is erased and typed again comes back to its place. */
export function inOrderOf(model: Value, item: Item): Item {
  const keys = Object.keys({ ...itemOf(model), ...item }).filter((key) => Object.hasOwn(item, key));
  return itemFrom(keys.map((key) => [key, item[key] ?? null]));
}

/** The steps of a JSON pointer, such as the `field` of the broker's errors. */
export function pathOf(pointer: string): string[] {
  const steps = pointer.split("/").slice(1);
  return steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** A number, true or false only if it is spelled so exactly: 0417 and 19.90 stay texts. */
export function plainValue(text: string): Json {
  if (text === "true" || text === "false") {
    return text === "true";
  }
  return Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;
}
