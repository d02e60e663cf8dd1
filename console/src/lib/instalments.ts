// A page of a search that the server answers in instalments, each with a `next`, and some empty.
import { useLayoutEffect, useState } from "preact/hooks";
import { api, type ApiError, call, toApiError } from "./api";

/** Each may take the server two seconds. After these, the reader decides whether to go on. */
const MOST_INSTALMENTS = 10;
const MOST_GATHERED = 50;
const GATHERED_AT_ONCE = 250;

interface Found<Item> {
  /** Undefined until the first answer. */
  items?: Item[];
  /** Where the next page starts. */
  next?: string | null;
  note?: string;
  searching: boolean;
  error?: ApiError;
}

export type Instalments<Item> = Found<Item> & { reload: () => void };

type Answer<Key extends string, Item> = Record<Key, Item[]> & {
  next: string | null;
  note?: string;
};

/** Follows a search to its end, or until it has `most` items or has gone on for long. */
export async function gather<Item>(url: string, key: "journeys" | "messages", most: number) {
  const items: Item[] = [];
  let after: string | null | undefined;
  for (let count = 0; after !== null && items.length < most && count < MOST_GATHERED; count++) {
    const query = { limit: Math.min(most - items.length, GATHERED_AT_ONCE), after };
    const answer: Answer<typeof key, Item> = await api.get(url, query);
    items.push(...answer[key]);
    after = answer.next;
  }
  return { items, isWhole: after === null };
}

/** `key` names the list in an answer. What was found stays on the screen during a reload. */
export function useInstalments<Item>(
  url: string,
  key: "journeys" | "messages",
  { size, after }: { size: number; after: string | undefined },
): Instalments<Item> {
  const search = `${url} ${after}`;
  const [found, setFound] = useState<Found<Item> & { search: string }>();
  const [round, setRound] = useState(0);
  useLayoutEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const tell = (news: Found<Item>) => {
      if (!signal.aborted) {
        setFound((last) => ({
          ...(last?.search === search && last),
          error: undefined,
          ...news,
          search,
        }));
      }
    };
    const fill = async () => {
      tell({ searching: true });
      let items: Item[] = [];
      let next: string | null | undefined = after;
      for (let count = 1, searching = true; searching; count++) {
        const query = { limit: size - items.length, after: next };
        const data: Answer<typeof key, Item> = (
          await call<Answer<typeof key, Item>>("GET", url, { query, signal })
        ).data;
        items = [...items, ...data[key]];
        next = data.next;
        searching = next !== null && items.length < size && count < MOST_INSTALMENTS;
        tell({ items, next, searching, ...(data.note && { note: data.note }) });
      }
    };
    fill().catch((error: unknown) => tell({ searching: false, error: toApiError(error) }));
    return () => controller.abort();
  }, [search, round]);
  const reload = () => setRound((last) => last + 1);
  return { ...(found?.search === search ? found : { searching: true }), reload };
}
