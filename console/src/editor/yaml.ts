// Definitions as text, read by the rules of `waybill apply` (docs/definitions.md).
import {
  DEFAULT_SCHEMA,
  dump,
  FAILSAFE_SCHEMA,
  load,
  type State,
  Type,
  YAMLException,
} from "js-yaml";
import { isDigits, isLongInteger, longInteger, MARK, unmarked } from "./exact";
import { isItem, memberOf, plainValue, textOf, type Json, type Value } from "./json";

const scalar = (name: string, fits: (text: string) => boolean, make: (text: string) => Json) =>
  new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve: fits, construct: make });

const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      "null",
      (text) => text === "null" || text === "~",
      () => null,
    ),
    scalar(
      "long",
      (text) => longInteger(text) !== undefined,
      (text) => longInteger(text) ?? text,
    ),
    scalar("plain", (text) => plainValue(text) !== text, plainValue),
    scalar("merge", (text) => text === "<<", String),
  ],
});

const written = DEFAULT_SCHEMA.extend({
  implicit: [
    new Type("!long", {
      kind: "scalar",
      resolve: () => false,
      predicate: isLongInteger,
      represent: (value) => JSON.stringify(value),
    }),
  ],
});

export const toYaml = (value: Json) =>
  dump(value, { schema: written, lineWidth: -1, noRefs: true, quotingType: '"' });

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

const isBeforeColon = ({ input, position }: State) =>
  /^ *:/.test(input.slice(position, position + 40));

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
      if (isItem(inner)) {
        line = Math.max(line, starts.get(inner) ?? 0);
      }
    }
    return line + 1;
  };
  try {
    value = load(text, {
      schema,
      listener(event, state) {
        const start = event === "open" ? open.push(state.line) : open.pop();
        if (event === "open") {
          return;
        }
        const made = state.result as Json;
        if (isItem(made)) {
          const item = (state.result = unmarked(made));
          if (!starts.has(item)) {
            starts.set(item, start ?? 0);
          }
        } else if (isBeforeColon(state) && isDigits(textOf(made))) {
          state.result = MARK + textOf(made);
        }
      },
    }) as Value;
    return { value, lineOf };
  } catch (error) {
    if (!(error instanceof YAMLException)) {
      throw error;
    }
    // A second document is the one mistake that has no place.
    const line = (error.mark as { line: number } | undefined)?.line ?? 0;
    return { value, lineOf, mistake: { line: line + 1, reason: error.reason } };
  }
}
