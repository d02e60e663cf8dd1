// The forms of a user's rights in a virtual host: to names, and to the keys of a topic exchange.
import { useState } from "preact/hooks";
import { custom, Editor, type Item, itemOf, type Kind, namesFrom, section } from "../../editor";
import { type Slot, text, textOf } from "../../editor";
import { words } from "../../lib/i18n";
import { href, useQuery } from "../../lib/router";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Segments } from "../../ui";
import { userHref, useSessionRenewal, vhostHref } from "./parts";
import { titles } from "./words";

export const rightWords = words({
  permissions: ["Rights", "Права"],
  topic_permissions: ["Topic rights", "Права на ключи"],
  exchange: ["Exchange", "Обменник"],
  configure: ["Configure", "Настройка"],
  write: ["Write", "Запись"],
  read: ["Read", "Чтение"],
  nothing: ["Nothing", "Ничего"],
  everything: ["Everything", "Всё"],
});

const t = words({
  whose: ["Whose, and where", "Кому и где"],
  names: ["Names of queues and exchanges", "Имена очередей и обменников"],
  namesAbout: [
    "Regular expressions: ^till- matches the names that start so, and .* matches all.",
    "Регулярные выражения: ^till- подходит для имён с таким началом, а .* — для всех.",
  ],
  keys: ["Routing keys", "Ключи маршрутизации"],
  keysAbout: [
    "Regular expressions, in which {username} and {vhost} stand for those names.",
    "Регулярные выражения; вместо {username} и {vhost} подставляются имена.",
  ],
  configure: ["What it may declare and delete", "Что можно объявлять и удалять"],
  write: ["Where it may publish, and what it may bind", "Куда можно публиковать и что привязывать"],
  read: [
    "What it may consume, purge and bind to",
    "Что можно читать, очищать и к чему привязывать",
  ],
  writeKeys: ["The keys that it may publish with", "С какими ключами можно публиковать"],
  readKeys: ["The keys that it may bind with", "С какими ключами можно привязывать"],
  presets: ["Usual rights", "Типовые права"],
  full: ["Full", "Полные"],
  publisher: ["Only write", "Только запись"],
  consumer: ["Only read", "Только чтение"],
  closes: [
    "The user's connections to this virtual host will close.",
    "Подключения пользователя к этому виртуальному хосту закроются.",
  ],
  widens: [
    "The user will then be free to use any key on this exchange.",
    "После этого пользователю будут доступны любые ключи этого обменника.",
  ],
});

export const EVERYTHING = ".*";

const PRESETS = {
  full: { configure: EVERYTHING, write: EVERYTHING, read: EVERYTHING },
  publisher: { configure: "", write: EVERYTHING, read: "" },
  consumer: { configure: "", write: "", read: EVERYTHING },
};
const PRESET_IDS = ["full", "publisher", "consumer"] as const;

function Presets({ slot }: { slot: Slot }) {
  const item = itemOf(slot.value);
  const fits = (id: keyof typeof PRESETS) =>
    Object.entries(PRESETS[id]).every(([right, pattern]) => item[right] === pattern);
  return (
    <Segments<keyof typeof PRESETS | "">
      label={t.presets}
      choices={PRESET_IDS.map((id) => ({ id, label: t[id] }))}
      value={PRESET_IDS.find(fits) ?? ""}
      onChange={(id) => id && slot.set({ ...item, ...PRESETS[id] })}
    />
  );
}

const owner = () => [
  text("user", titles.user, { suggest: namesFrom("users") }),
  text("vhost", common.vhost, { suggest: namesFrom("vhosts") }),
];

const right = (key: "configure" | "write" | "read", hint: string) =>
  text(key, rightWords[key], { hint, empty: "", placeholder: rightWords.nothing });

const permissions: Kind = {
  name: "permissions",
  api: "permissions",
  identity: ["vhost", "user"],
  fresh: { user: "", vhost: "/", configure: "", write: "", read: "" },
  fields: () => [
    section(t.whose, owner()),
    section(
      t.names,
      [
        custom((slot) => <Presets slot={slot} />),
        right("configure", t.configure),
        right("write", t.write),
        right("read", t.read),
      ],
      t.namesAbout,
    ),
  ],
  consequences: () => t.closes,
};

const topicPermissions: Kind = {
  name: "topic_permissions",
  api: "topic-permissions",
  identity: ["vhost", "user", "exchange"],
  fresh: { user: "", vhost: "/", exchange: "", write: EVERYTHING, read: EVERYTHING },
  fields: ({ vhost }) => [
    section(t.whose, [
      ...owner(),
      text("exchange", rightWords.exchange, {
        suggest: { source: path`/exchanges/${textOf(vhost) || "/"}` },
      }),
    ]),
    section(t.keys, [right("write", t.writeKeys), right("read", t.readKeys)], t.keysAbout),
  ],
  consequences: () => t.widens,
};

/** With `from=vhost` in its query, the form leads back to the virtual host and not the user. */
export const permissionHref = (vhost: string, user: string, from?: "vhost") =>
  href(path`/permissions/${vhost}/${user}`, { from });

type Names = Partial<Record<"vhost" | "user" | "exchange", string>>;

function RightsEditor({ kind, title, ...names }: Names & { kind: Kind; title: string }) {
  useSessionRenewal();
  // A tab's link has no query, so the first one is kept.
  const [query] = useState(useQuery()[0]);
  const { vhost = query.vhost ?? "/", user = query.user ?? "" } = names;
  const isFromVhost = query.from === "vhost";
  const list = isFromVhost
    ? { label: titles.vhosts, href: href("/vhosts") }
    : { label: titles.users, href: href("/users") };
  const parent = isFromVhost
    ? { label: vhost, href: vhostHref(vhost) }
    : { label: user, href: userHref(user) };
  const start: Item = { user, vhost };
  return (
    <Editor
      {...{ kind, title, start }}
      id={names.user ? kind.identity.map((key) => names[key as keyof Names] ?? "") : undefined}
      crumbs={parent.label ? [list, parent] : [list]}
      back={parent.label ? parent.href : list.href}
    />
  );
}

export function PermissionPage(names: Names) {
  return <RightsEditor kind={permissions} title={rightWords.permissions} {...names} />;
}

export function TopicPermissionPage(names: Names) {
  return <RightsEditor kind={topicPermissions} title={rightWords.topic_permissions} {...names} />;
}
