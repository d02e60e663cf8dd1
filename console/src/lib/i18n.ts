// English and Russian. Phrases are written in pairs, so a missing translation does not compile.
import type { ComponentChildren } from "preact";
import { preference } from "./store";

export type Language = "en" | "ru";

export const language = preference<Language>(
  "language",
  ["en", "ru"],
  navigator.language.startsWith("ru") ? "ru" : "en",
);

/** Makes something costly, such as an Intl formatter, once for each language. */
export function perLanguage<T>(make: (locale: string) => T): () => T {
  const made: Partial<Record<Language, T>> = {};
  // British English has the 24-hour clock and the order of a date that Russian has.
  return () => (made[language.value] ??= make(language.value === "ru" ? "ru" : "en-GB"));
}

type Sentence = (...values: never[]) => ComponentChildren;
type Pair = readonly [string, string] | readonly [Sentence, Sentence];
type Phrase<P extends Pair> = P[0] extends string ? string : P[number];

/**
 * Turns `{ title: ["Queues", "Очереди"] }` into an object whose `title` is in the reader's
 * language at the moment it is read. So read it while rendering, not while a module loads.
 */
export function words<T extends Record<string, Pair>>(pairs: T) {
  const phrases = {};
  for (const [key, [english, russian]] of Object.entries(pairs)) {
    const get = () => (language.value === "ru" ? russian : english);
    Object.defineProperty(phrases, key, { get, enumerable: true });
  }
  return phrases as { readonly [Key in keyof T]: Phrase<T[Key]> };
}

/** The phrase for a code from the server, or the code itself if there is none. */
export function wordFor(phrases: Readonly<Record<string, string>>, code: string): string {
  return Object.hasOwn(phrases, code) ? (phrases[code] ?? code) : code;
}

const rules = perLanguage((locale) => new Intl.PluralRules(locale));
export const numbers = perLanguage((locale) => new Intl.NumberFormat(locale));

/** Chooses among English's two forms or Russian's three (1, 2, 5), and puts the number for `#`. */
export function plural(count: number, one: string, few: string, many = few): string {
  const category = rules().select(count);
  const form = category === "one" ? one : category === "many" ? many : few;
  return form.replace("#", numbers().format(count));
}

/** A pair for `words` that depends on a number only. */
export function counted(english: [string, string], russian: [string, string, string]) {
  return [
    (count: number) => plural(count, ...english),
    (count: number) => plural(count, ...russian),
  ] as const;
}
