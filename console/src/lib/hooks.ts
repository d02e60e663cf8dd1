// How a component reads from the API, and how it runs something that can fail.
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, call, type CallOptions, toApiError } from "./api";
import { session } from "./session";
import { Store, useStore } from "./store";

/** The server samples its rates this often, so asking more often shows nothing new. */
export const POLL_MS = 5000;

export interface Resource<T> {
  /** The last good answer. It stays through a failed poll, and while a new query loads. */
  data: T | undefined;
  error: ApiError | undefined;
  etag: string | undefined;
  /** No answer has come yet for this very URL. */
  loading: boolean;
  reload: () => void;
}

interface Outcome<T> {
  url?: string;
  data?: T;
  etag?: string;
  error?: ApiError;
}

const changes = new Store(0);

/** Makes everything on the page that polls ask again now. Call it after a change. */
export function refresh(): void {
  changes.set(changes.value + 1);
}

/** The parts of a cluster that are missing from the answers on the page, by who asked. */
export const silences = new Store<ReadonlyMap<unknown, string[]>>(new Map());

function noteSilence(asker: unknown, parts: string[]): void {
  if (parts.join() !== (silences.value.get(asker) ?? []).join()) {
    const others = [...silences.value].filter(([each]) => each !== asker);
    silences.set(new Map(parts.length > 0 ? [...others, [asker, parts]] : others));
  }
}

const withoutQuery = (url?: string | null) => url?.split("?")[0];

/** GETs a URL, or nothing if it is null, and again `every` milliseconds while the tab is seen. */
export function useApi<T>(
  url: string | null,
  { every = 0, parse }: { every?: number } & Pick<CallOptions, "parse"> = {},
): Resource<T> {
  const [outcome, setOutcome] = useState<Outcome<T>>({});
  const again = useRef(() => {});

  // A layout effect, so that the request leaves before the first paint and not after it.
  useLayoutEffect(() => {
    if (url === null) {
      return undefined;
    }
    let controller: AbortController | undefined;
    let timer: number | undefined;
    let due = false;
    const stop = () => {
      controller?.abort();
      clearTimeout(timer);
    };
    const load = async () => {
      stop();
      const { signal } = (controller = new AbortController());
      const result = await call<T>("GET", url, { signal, parse }).catch(toApiError);
      if (signal.aborted) {
        return;
      }
      controller = undefined;
      noteSilence(again, "data" in result ? result.silent : []);
      setOutcome((last) =>
        "data" in result
          ? { url, data: result.data, etag: result.etag }
          : { ...(last.url === url && result.status !== 404 && last), url, error: result },
      );
      due = !every && result.status === 401 && session.value.user !== null;
      timer = every ? setTimeout(poll, every) : undefined;
    };
    const poll = () => {
      due = document.hidden || session.value.ended;
      if (!due) {
        void load();
      }
    };
    let wasEnded = session.value.ended;
    const resume = () => (every || due) && poll();
    // An answer that is on its way is fresh enough.
    const comeIntoView = () => controller === undefined && resume();
    const watches = [
      changes.watch(() => every && poll()),
      session.watch(({ ended }) => {
        if (wasEnded && !ended) {
          resume();
        }
        wasEnded = ended;
      }),
    ];
    document.addEventListener("visibilitychange", comeIntoView);
    again.current = () => void load();
    void load();
    return () => {
      stop();
      noteSilence(again, []);
      again.current = () => {};
      watches.forEach((end) => end());
      document.removeEventListener("visibilitychange", comeIntoView);
    };
  }, [url, every]);

  const related = withoutQuery(outcome.url) === withoutQuery(url);
  return {
    data: related ? outcome.data : undefined,
    etag: related ? outcome.etag : undefined,
    error: outcome.url === url ? outcome.error : undefined,
    loading: url !== null && outcome.url !== url,
    reload: useCallback(() => again.current(), []),
  };
}

export interface Action<Values extends unknown[]> {
  run: (...values: Values) => void;
  busy: boolean;
  error: ApiError | undefined;
}

/** Runs `work` one at a time, and keeps its failure for a Form or an ErrorNotice to show. */
export function useAction<Values extends unknown[]>(
  work: (...values: Values) => Promise<unknown>,
): Action<Values> {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  const run = (...values: Values) => {
    if (!state.busy) {
      setState({ busy: true });
      work(...values).then(
        () => setState({ busy: false }),
        (error: unknown) => setState({ busy: false, error: toApiError(error) }),
      );
    }
  };
  return { run, busy: state.busy, error: state.error };
}

/** The value, once it has stopped changing. */
export function useDebounced<T>(value: T, milliseconds = 200): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

const ticks = new Store(0);
setInterval(() => document.hidden || ticks.set(ticks.value + 1), POLL_MS);

/** The present time, in a component that is drawn again as it passes. */
export function useNow(): number {
  useStore(ticks);
  return Date.now();
}
