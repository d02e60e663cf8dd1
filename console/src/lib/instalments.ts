// A page of a search that the server answers in instalments, each with a `next`, and some empty.
import { useLayoutEffect, useState } from "preact/hooks";
import { type ApiError, call, toApiError } from "./api";

/** Each may take the server two seconds. After these, the reader decides whether to go on. */
const MOST_INSTALMENTS = 10;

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
    const gather = async () => {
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
    gather().catch((error: unknown) => tell({ searching: false, error: toApiError(error) }));
    return () => controller.abort();
  }, [search, round]);
  const reload = () => setRound((last) => last + 1);
  return { ...(found?.search === search ? found : { searching: true }), reload };
}
