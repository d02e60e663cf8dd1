// The rights of a user, or those in a virtual host, as cards that lead to their forms.
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Button, Card, type Column, ServerList } from "../../ui";
import { SELDOM } from "./parts";
import { EVERYTHING, permissionHref, rightWords } from "./permission";
import { titles } from "./words";

const t = words({
  grant: ["Give rights", "Выдать права"],
  narrow: ["Limit the keys", "Ограничить ключи"],
  noHosts: [
    "None. Only a viewer, or the user of a system, does without them.",
    "Прав нет. Без них обходятся только наблюдатель и пользователь системы.",
  ],
  noUsers: ["Nobody has rights here.", "Здесь ни у кого нет прав."],
  anyKey: [
    "No limits: it may use any key on a topic exchange.",
    "Ограничений нет: в обменниках типа topic доступны любые ключи.",
  ],
});

interface Grant {
  user: string;
  vhost: string;
  exchange: string;
  configure: string;
  write: string;
  read: string;
}

const patternColumn = (right: "configure" | "write" | "read"): Column<Grant> => ({
  title: rightWords[right],
  cell: ({ [right]: pattern }) =>
    pattern === EVERYTHING ? (
      rightWords.everything
    ) : pattern ? (
      <code class="breakable">{pattern}</code>
    ) : (
      <span class="muted">{rightWords.nothing}</span>
    ),
});

interface GrantsProps {
  kind: "permissions" | "topic_permissions";
  source: string;
  columns: Column<Grant>[];
  add: { label: string; href: string };
  none: string;
}

function Grants({ kind, source, columns, add, none }: GrantsProps) {
  const button = (
    <Button small icon="plus" href={add.href}>
      {add.label}
    </Button>
  );
  return (
    <Card title={rightWords[kind]} actions={button} class="grants" flush>
      <ServerList
        {...{ source, columns, ...SELDOM }}
        label={rightWords[kind]}
        prefix={`${kind}-`}
        pageSize={10}
        filter={false}
        rowKey={({ vhost, user, exchange }) => JSON.stringify([vhost, user, exchange])}
        empty={<p class="table-bar muted">{none}</p>}
      />
    </Card>
  );
}

export function Rights(whose: { user: string } | { vhost: string }) {
  const ofUser = "user" in whose;
  const from = ofUser ? undefined : "vhost";
  const lead: Column<Grant> = {
    title: ofUser ? common.vhost : titles.user,
    cell: ({ vhost, user }) => (
      <a class="roomy" href={permissionHref(vhost, user, from)}>
        {ofUser ? vhost : user}
      </a>
    ),
  };
  const owner = ofUser ? path`/users/${whose.user}` : path`/vhosts/${whose.vhost}`;
  return (
    <Grants
      kind="permissions"
      source={`${owner}/permissions`}
      columns={[lead, ...(["configure", "write", "read"] as const).map(patternColumn)]}
      add={{ label: t.grant, href: href("/new/permission", { ...whose, from }) }}
      none={ofUser ? t.noHosts : t.noUsers}
    />
  );
}

export function TopicRights({ user }: { user: string }) {
  const lead: Column<Grant> = {
    title: rightWords.exchange,
    cell: ({ vhost, exchange }) => (
      <>
        <a href={href(path`/topic-permissions/${vhost}/${user}/${exchange}`)}>{exchange}</a>
        <div class="muted small">{vhost}</div>
      </>
    ),
  };
  return (
    <Grants
      kind="topic_permissions"
      source={path`/users/${user}/topic-permissions`}
      columns={[lead, patternColumn("write"), patternColumn("read")]}
      add={{ label: t.narrow, href: href("/new/topic-permission", { user }) }}
      none={t.anyKey}
    />
  );
}
