// Where the reader is. The path and every filter are in the URL's hash, so each view has a link.
import "./mini_app";
import { Store, useStore } from "./store";
import { type Query, withQuery } from "./url";

export interface Place {
  /** Still percent-encoded. */
  path: string;
  query: Partial<Record<string, string>>;
}

function read(): Place {
  const [, path, search] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(search)) };
}

export const place = new Store(read());

/** A page with unsaved work sets `isHeld`. The place that was asked for is then one step back. */
export const departure = { isHeld: () => false };

function arrive(): void {
  if (read().path !== place.value.path && departure.isHeld()) {
    history.pushState(null, "", href(place.value.path, place.value.query));
  } else {
    place.set(read());
  }
}

addEventListener("hashchange", arrive);

/** The value of a link's `href`. */
export function href(path: string, query?: Query): string {
  return `#${withQuery(path, query)}`;
}

/** Goes to an `href`. With `replace`, Back does not return to the present view. */
export function navigate(to: string, { replace = false } = {}): void {
  history[replace || to === location.hash ? "replaceState" : "pushState"](null, "", to);
  arrive();
}

/** The `href` of the present view with some of its query changed. An empty value removes one. */
export function hrefWith(changes: Query): string {
  return href(place.value.path, { ...place.value.query, ...changes });
}

function setQuery(changes: Query): void {
  navigate(hrefWith(changes), { replace: true });
}

/** The view's query, and a function that changes some of it without a step in the history. */
export function useQuery(): [Place["query"], (changes: Query) => void] {
  return [useStore(place).query, setQuery];
}
