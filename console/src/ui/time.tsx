// A moment, with the whole date under the pointer.
import { formatAgo, formatDateTime, formatTime } from "../lib/format";
import { useNow } from "../lib/hooks";

function Moment({ at, children }: { at: number; children: string }) {
  return (
    <time class="nowrap" dateTime={new Date(at).toISOString()} title={formatDateTime(at)}>
      {children}
    </time>
  );
}

export function Time({ at }: { at: number }) {
  return <Moment at={at}>{formatTime(at)}</Moment>;
}

/** "5 minutes ago", kept up to date. */
export function Ago({ at }: { at: number }) {
  useNow();
  return <Moment at={at}>{formatAgo(at)}</Moment>;
}
