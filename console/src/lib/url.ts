// Paths and queries, for the API and for the console's own links alike.

export type Query = Record<string, string | number | boolean | null | undefined>;

/** A template tag that percent-encodes each name: path`/queues/${vhost}/${name}`. */
export function path(parts: TemplateStringsArray, ...names: (string | number)[]): string {
  return String.raw({ raw: parts }, ...names.map(encodeURIComponent));
}

/** Adds a query, without its empty, null, undefined and false values. */
export function withQuery(base: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === null || value === "" || value === false
      ? []
      : [path`${name}=${String(value)}`],
  );
  return pairs.length ? `${base}${base.includes("?") ? "&" : "?"}${pairs.join("&")}` : base;
}
