// The queues and exchanges that a policy's pattern matches, while it is being typed.
import { type Item, textOf } from "../../../editor";
import type { Paged } from "../../../lib/api";
import { formatCount } from "../../../lib/format";
import { useApi, useDebounced } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { path, withQuery } from "../../../lib/url";
import { Card } from "../../../ui";
import { DEFAULT_EXCHANGE } from "../../broker/names";
import { targets } from "./sorts";

const t = words({
  title: ["What the pattern matches", "Что подходит под шаблон"],
  about: [
    "Of several policies that match a name, the one of highest priority applies.",
    "Если под имя подходят несколько политик, действует та, у которой выше приоритет.",
  ],
  of: ["of", "из"],
  has: ["now", "сейчас"],
  unknown: ["Check the pattern and the virtual host.", "Проверьте шаблон и виртуальный хост."],
});

const FIRST = { page: 1, page_size: 8, sort: "name", columns: "name,policy", use_regex: true };

function Matching({ list, draft }: { list: "queues" | "exchanges"; draft: Item }) {
  // A list's filter ignores case unless told not to, and a policy never does.
  const query = { ...FIRST, name: `(?-i)${textOf(draft.pattern)}` };
  const url = useDebounced(withQuery(path`/${list}/${textOf(draft.vhost) || "/"}`, query), 300);
  const { data, error } = useApi<Paged<{ name: string; policy?: string | null }>>(url);
  if (error || !data) {
    return error && <p class="muted">{`${targets[list]}: ${t.unknown}`}</p>;
  }
  const { items, filtered_count: count, total_count: total } = data;
  return (
    <div class="stack tight">
      <strong>{`${targets[list]}: ${formatCount(count)} ${t.of} ${formatCount(total)}`}</strong>
      <ul class="plain-list">
        {items.map(({ name, policy }) => (
          <li key={name} class="row spread">
            <span class="breakable">{name || DEFAULT_EXCHANGE}</span>
            {policy && <span class="breakable muted small">{`${t.has}: ${policy}`}</span>}
          </li>
        ))}
        {count > items.length && <li class="muted">…</li>}
      </ul>
    </div>
  );
}

export function Matches({ draft, lists }: { draft: Item; lists: ("queues" | "exchanges")[] }) {
  return (
    <Card title={t.title} description={t.about}>
      {lists.map((list) => (
        <Matching key={list} {...{ list, draft }} />
      ))}
    </Card>
  );
}
