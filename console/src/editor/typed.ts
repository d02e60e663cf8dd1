// Between values and what is typed for them.
import { useState } from "preact/hooks";
import { isBlank, isSame, type Json, plainValue, type Value } from "./json";

export function readTyped(typed: string): Json {
  try {
    return /^(["[{]|null$)/.test(typed) ? (JSON.parse(typed) as Json) : plainValue(typed);
  } catch {
    return typed;
  }
}

/** A text has quotes only where it would otherwise be read as something else. */
export function showTyped(value: Value): string {
  const isPlain = typeof value === "string" && value !== "" && readTyped(value) === value;
  return value === undefined ? "" : isPlain ? value : JSON.stringify(value);
}

/**
 * Keeps what is typed where the value cannot, such as a row that has no name yet. It stands for as
 * long as it means the value, and any other value replaces it.
 */
export function useTyped<Typed>(
  value: Value,
  show: (value: Value) => Typed,
  read: (typed: Typed) => Value,
): [Typed, (typed: Typed) => Value] {
  const [last, setLast] = useState<{ typed: Typed; meant: Value }>();
  const stands = last && (isSame(last.meant, value) || (isBlank(last.meant) && isBlank(value)));
  const type = (typed: Typed) => {
    const meant = read(typed);
    setLast({ typed, meant });
    return meant;
  };
  return [stands ? last.typed : show(value), type];
}
