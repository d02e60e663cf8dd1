// The fields that several of the bus's kinds have.
import { choice, fieldOf, ListControl, namesFrom, text } from "../../editor";
import { useApi } from "../../lib/hooks";
import { shared } from "./words";

export const ADDRESSES = namesFrom("systems", "address");

export const ENVELOPE_FIELDS = {
  options: [
    ...["source", "data-type", "data-action", "message-id", "object-id", "version"],
    ...["correlation-id", "destination", "priority", "timestamp", "expires", "file"],
  ],
};

/** What the API adds to a system or a route. */
export const COUNTS = ["ready", "unacknowledged", "behind", "delayed", "parked"].map(
  (part) => `messages_${part}`,
);

/** Addresses, patterns and groups. */
export const systemsList = fieldOf(function Systems(props) {
  const groups = useApi<{ name: string }[]>("/groups?all=true&columns=name");
  const options = groups.data?.map(({ name }) => `group:${name}`);
  return <ListControl {...props} suggest={{ ...ADDRESSES, options }} />;
});

export const description = () => text("description", shared.description, { wide: true });

export const retryPolicy = (hint?: string) =>
  text("retry", shared.retry, {
    hint,
    placeholder: shared.usualRetry,
    suggest: namesFrom("retry-policies"),
  });

export const deduplicate = () =>
  choice("deduplicate", shared.deduplicate, {
    "": shared.overHttp,
    id: shared.byId,
    content: shared.byContent,
  });
