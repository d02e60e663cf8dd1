// Reading a tail: it asks for what is new each second, and keeps the newest messages.
import { useEffect, useState } from "preact/hooks";
import { type ApiError, call, toApiError } from "../../../lib/api";
import { session } from "../../../lib/session";

export interface TailMessage {
  number: number;
  journey: number;
  arrived_at: number;
  user: string;
  /** The first few of `queue_count`. */
  queues: string[];
  queue_count: number;
  exchange: string;
  routing_key: string;
  properties: { content_type?: string; headers?: Record<string, unknown> };
  payload: string;
  payload_encoding: string;
  payload_bytes: number;
}

interface Batch {
  next: number;
  missed: number;
  messages: TailMessage[];
}

export interface Feed {
  /** Newest first. */
  messages: TailMessage[];
  /** How many have come in all, and how many more the server could not show. */
  seen: number;
  missed: number;
  started: boolean;
  error?: ApiError;
}

const INTERVAL_MS = 1000;
const KEPT = 100;

function extended(feed: Feed, { messages, missed }: Batch): Feed {
  return {
    messages: [...messages.toReversed(), ...feed.messages].slice(0, KEPT),
    seen: feed.seen + messages.length,
    missed: feed.missed + missed,
    started: true,
  };
}

/** A refusal would only be repeated, so it ends the reading until `restart` is called. */
export function useFeed(url: string): [Feed, restart: () => void] {
  const [feed, setFeed] = useState<Feed>({ messages: [], seen: 0, missed: 0, started: false });
  const [round, setRound] = useState(0);
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let after: number | undefined;
    let timer: number | undefined;
    const read = async () => {
      if (!document.hidden && !session.value.ended) {
        const result = await call<Batch>("GET", url, { query: { after }, signal }).catch(
          toApiError,
        );
        if (signal.aborted) {
          return;
        }
        if ("data" in result) {
          after = result.data.next;
          setFeed((last) => extended(last, result.data));
        } else {
          setFeed((last) => ({ ...last, error: result }));
          if (result.status >= 400 && result.status < 500 && result.code !== "session_ended") {
            return;
          }
        }
      }
      timer = setTimeout(() => void read(), INTERVAL_MS);
    };
    void read();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [url, round]);
  return [feed, () => setRound(round + 1)];
}
