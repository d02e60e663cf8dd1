// How many connections and queues a virtual host may have: a card, and the form of one limit.
import { Editor, type Kind, number, section } from "../../editor";
import { formatCount } from "../../lib/format";
import { useApi } from "../../lib/hooks";
import { wordFor, words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { path } from "../../lib/url";
import { Card, Facts, Loaded } from "../../ui";
import { vhostHref } from "./parts";
import { titles } from "./words";

const t = words({
  limits: ["Limits", "Ограничения"],
  limit: ["Limit", "Ограничение"],
  none: ["No limit", "Без ограничения"],
  most: ["At most", "Не больше"],
  hint: [
    "Those that exist already stay. Delete the limit to lift it.",
    "Уже существующие останутся. Чтобы снять ограничение, удалите его.",
  ],
});

const limitNames = words({
  "max-connections": ["Connections", "Подключения"],
  "max-queues": ["Queues", "Очереди"],
});

const limits: Kind = {
  name: "vhost_limits",
  api: "vhost-limits",
  identity: ["vhost", "name"],
  fresh: {},
  fields: () => [
    section(t.limit, [number("value", t.most, { required: true, hint: t.hint, wide: true })]),
  ],
};

export function Limits({ vhost }: { vhost: string }) {
  const all = useApi<{ value: Partial<Record<string, number>> }[]>(path`/vhost-limits/${vhost}`);
  const link = (name: string, value: number | undefined) => (
    <a href={href((value === undefined ? "/new/limit" : "/limits") + path`/${vhost}/${name}`)}>
      {value === undefined || value < 0 ? t.none : formatCount(value)}
    </a>
  );
  return (
    <Card title={t.limits}>
      <Loaded of={all}>
        {([set]) => (
          <Facts
            items={Object.entries(limitNames).map(([name, label]) => [
              label,
              link(name, set?.value[name]),
            ])}
          />
        )}
      </Loaded>
    </Card>
  );
}

interface Names {
  vhost: string;
  name: string;
}

export function LimitPage({ vhost, name, isNew }: Names & { isNew?: boolean }) {
  const back = vhostHref(vhost);
  return (
    <Editor
      kind={limits}
      id={isNew ? undefined : [vhost, name]}
      start={{ vhost, name }}
      title={`${t.limit}: ${wordFor(limitNames, name).toLowerCase()}`}
      back={back}
      crumbs={[
        { label: titles.vhosts, href: href("/vhosts") },
        { label: vhost, href: back },
      ]}
    />
  );
}

export function NewLimit(names: Names) {
  return <LimitPage {...names} isNew />;
}
