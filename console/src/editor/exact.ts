// JSON as the broker wrote it. JavaScript would move keys that are numbers to the front, which
// reorders a mapping's output, and round a schema's 9223372036854775807.
import type { Item, Json } from "./json";

/** Older browsers lack these, and round. */
const raw = JSON as { rawJSON?: (text: string) => Json; isRawJSON?: (value: unknown) => boolean };

export const isLongInteger = (value: unknown) => raw.isRawJSON?.(value) === true;

/** Undefined unless the text is a whole number of 64 bits that JavaScript cannot hold. */
export function longInteger(text: string): Json | undefined {
  const isLong = /^-?[1-9]\d{15,19}$/.test(text) && !Number.isSafeInteger(Number(text));
  const fits = isLong && BigInt(text) >= -(2n ** 63n) && BigInt(text) < 2n ** 64n;
  return fits ? raw.rawJSON?.(text) : undefined;
}

export const isDigits = (key: string) => /^\d+$/.test(key);

/** Object.fromEntries, but with the keys in the order given. */
export function itemFrom(entries: (readonly [string, Json])[]): Item {
  const item = Object.fromEntries(entries);
  const keys = [...new Set(entries.map(([key]) => key))];
  return keys.some(isDigits) ? new Proxy(item, { ownKeys: () => keys }) : item;
}

/** A parser leaves a key in its place if this is in front of its digits. */
export const MARK = "\uffff";

export function unmarked(item: Item): Item {
  const entries = Object.entries(item);
  return entries.some(([key]) => key.startsWith(MARK))
    ? itemFrom(entries.map(([key, value]) => [key.replace(MARK, ""), value]))
    : item;
}

function parseExactly(text: string): Json {
  // Few answers have either, and one of megabytes is read several times faster so.
  if (!/"\d+"\s*:|\d{16}/.test(text)) {
    return JSON.parse(text) as Json;
  }
  const marked = text.replace(/"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?/g, (all, key: string, colon) =>
    colon && isDigits(key) ? `"${MARK}${key}":` : all,
  );
  const revive = (_: string, value: Json, context?: { source?: string }) => {
    if (typeof value === "number") {
      return longInteger(context?.source ?? "") ?? value;
    }
    return value && typeof value === "object" && !Array.isArray(value) ? unmarked(value) : value;
  };
  return JSON.parse(marked, revive) as Json;
}

/** The option by which a call of the API reads its answer so. */
export const exactly = { parse: parseExactly };
