// Definitions as text, read by the rules of `waybill apply` (docs/definitions.md).
import { dump, FAILSAFE_SCHEMA, load, Type, YAMLException } from "js-yaml";
import { isItem, memberOf, plainValue, type Json, type Value } from "./json";

const scalar = (name: string, fits: (text: string) => boolean, make: (text: string) => Json) =>
  new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve: fits, construct: make });

const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      "null",
      (text) => text === "null" || text === "~",
      () => null,
    ),
    scalar("plain", (text) => plainValue(text) !== text, plainValue),
    scalar("merge", (text) => text === "<<", String),
  ],
});

export const toYaml = (value: Json, flowLevel = -1) =>
  dump(value, { lineWidth: -1, noRefs: true, quotingType: '"', flowLevel });

export interface Mistake {
  line: number;
  reason: string;
}

export interface Reading {
  value: Value;
  mistake?: Mistake;
  /** Of the value at that path, or else of the nearest one around it. From 1. */
  lineOf: (path: readonly string[]) => number;
}

/** JSON is YAML too. */
export function readYaml(text: string): Reading {
  const starts = new WeakMap<object, number>();
  const open: number[] = [];
  let value: Value;
  const lineOf = (path: readonly string[]) => {
    const lines = text.split(/\r\n|\r|\n/);
    let line = 0;
    let inner = value;
    for (const step of path) {
      if (isItem(inner)) {
        const key = new RegExp(`(^|[\\s{,"'])${step.replace(/[^\p{L}\d]/gu, ".")}["']?\\s*:`, "u");
        const from = line;
        line = Math.max(
          from,
          lines.findIndex((one, number) => number >= from && key.test(one)),
        );
      }
      inner = memberOf(inner, Array.isArray(inner) ? Number(step) : step);
      if (isItem(inner)) line = Math.max(line, starts.get(inner) ?? 0);
    }
    return line + 1;
  };
  try {
    value = load(text, {
      schema,
      listener(event, state) {
        const start = event === "open" ? open.push(state.line) : open.pop();
        const made: unknown = state.result;
        if (event === "close" && isItem(made) && !starts.has(made)) starts.set(made, start ?? 0);
      },
    }) as Value;
    return { value, lineOf };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // A second document is the one mistake that has no place.
    const line = (error.mark as { line: number } | undefined)?.line ?? 0;
    return { value, lineOf, mistake: { line: line + 1, reason: error.reason } };
  }
}
