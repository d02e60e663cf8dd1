// A value outside any component, which components can watch.
import { useLayoutEffect, useState } from "preact/hooks";

export class Store<T> {
  #value: T;
  readonly #watchers = new Set<(value: T) => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    this.#value = value;
    [...this.#watchers].forEach((watcher) => watcher(value));
  }

  /** Returns the function that ends the watch. */
  watch(watcher: (value: T) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.value);
  useLayoutEffect(() => {
    setSeen(store.value);
    return store.watch(setSeen);
  }, [store]);
  return store.value;
}

/** One of a few choices, which this browser remembers if it is allowed to. */
export function preference<T extends string>(name: string, choices: readonly T[], fallback: T) {
  const key = `waybill.${name}`;
  const store = new Store(fallback);
  try {
    const kept = localStorage.getItem(key);
    store.set(choices.find((choice) => choice === kept) ?? fallback);
    store.watch((choice) => queueMicrotask(() => localStorage.setItem(key, choice)));
  } catch {
    // Storage is forbidden, so the choice lasts as long as the page.
  }
  return store;
}
