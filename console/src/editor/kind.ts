// A kind of definition, described for the editor, and the API's calls for one of them.
import type { ComponentChildren } from "preact";
import { call } from "../lib/api";
import { exactly } from "./exact";
import type { Fields } from "./field";
import { type Item, textOf, without } from "./json";

export interface Kind {
  /** Its key in a definitions file. */
  name: string;
  /** Its list in the API. One of them is below that, by the keys of `identity`. */
  api: string;
  identity: string[];
  /** What a new one starts as. */
  fresh: Item;
  /** What the API adds to it that is no part of the definition, such as counts. */
  passing?: string[];
  fields: (draft: Item, isNew: boolean) => Fields;
  /** Shown beside the form, and beside the text. */
  aside?: (draft: Item) => ComponentChildren;
  /** What deleting it does. It is given what the API shows, with `passing`. */
  consequences?: (shown: Item) => ComponentChildren;
}

export interface Change {
  action: "add" | "change" | "remove";
  kind: string;
  name: string;
  before?: Item;
  after?: Item;
}

export interface Report {
  changes: Change[];
  ignored?: string[];
}

/** A definition as the broker had it at one moment. */
export interface Saved {
  item: Item;
  etag: string | undefined;
}

export const idOf = (kind: Kind, item: Item) => kind.identity.map((key) => textOf(item[key]));

export const urlOf = (kind: Kind, id: string[]) =>
  `/${kind.api}/${id.map(encodeURIComponent).join("/")}`;

export function savedOf(kind: Kind, shown: Item, etag: string | undefined): Saved {
  return { item: without(shown, kind.passing ?? []), etag };
}

export async function fetchSaved(kind: Kind, id: string[]): Promise<Saved> {
  const { data, etag } = await call<Item>("GET", urlOf(kind, id), exactly);
  return savedOf(kind, data, etag);
}

/** The headers that have a change refused, with 412, unless the broker still has just that. */
export function onlyIfStill(saved: Pick<Saved, "etag"> | undefined): Record<string, string> {
  if (!saved) {
    return { "If-None-Match": "*" };
  }
  return saved.etag ? { "If-Match": saved.etag } : {};
}
