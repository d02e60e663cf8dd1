// One user: its password and tags in a form, with its rights beside that.
import { choices, custom, Editor, type Item, type Kind, listOf, secret } from "../../editor";
import { section, text, textOf } from "../../editor";
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { session } from "../../lib/session";
import { common } from "../../lib/words";
import { Button, Notice } from "../../ui";
import { userHref, useSessionRenewal } from "./parts";
import { PasswordMaker } from "./password";
import { Rights, TopicRights } from "./rights";
import { titles } from "./words";

export const userWords = words({
  fresh: ["New user", "Новый пользователь"],
  login: ["Login", "Вход"],
  role: ["Role", "Роль"],
  password: ["Password", "Пароль"],
  noPassword: [
    "Without one, it logs in only by a token or a certificate.",
    "Без пароля войти можно только по токену или сертификату.",
  ],
  newPassword: [
    "A new one ends its sessions in the console.",
    "После смены пароля его сеансы в консоли завершатся.",
  ],
  tagsAbout: [
    "The console and the HTTP API need a tag. AMQP, STOMP, MQTT and the bus need none.",
    "Тег нужен для консоли и HTTP API. Для AMQP, STOMP, MQTT и шины он не нужен.",
  ],
  ownTag: [
    "This is you. Without the tag administrator, you cannot undo this yourself.",
    "Это вы. Без тега administrator вы не сможете вернуть всё как было.",
  ],
  closes: [
    "Its connections will close, and its tokens will stop working.",
    "Его подключения закроются, а токены перестанут действовать.",
  ],
  ownUser: ["This is you: you will be logged out.", "Это вы: вы потеряете доступ к консоли."],
  actions: ["What it has done", "Его действия"],
});
const t = userWords;

const tagMeanings = words({
  viewer: [
    "only looks: health and journeys, but never a message's contents",
    "только просмотр: состояние и пути сообщений, без их содержимого",
  ],
  management: [
    "works with queues and exchanges where it has rights",
    "работает с очередями и обменниками там, где у него есть права",
  ],
  policymaker: [
    "also changes policies and pauses systems",
    "вдобавок меняет политики и приостанавливает системы",
  ],
  monitoring: [
    "also sees the node and everyone's queues and connections",
    "вдобавок видит узел, все очереди и подключения",
  ],
  administrator: [
    "everything, with users and definitions",
    "может всё, включая пользователей и определения",
  ],
  impersonator: ["may publish with another user's user_id", "может публиковать с чужим user_id"],
});

const isOwn = (user: Item) => user.name === session.value.user?.name;

const tagLabels = () =>
  Object.fromEntries(Object.entries(tagMeanings).map(([tag, says]) => [tag, `${tag} — ${says}`]));

const users: Kind = {
  name: "users",
  api: "users",
  identity: ["name"],
  fresh: { name: "", tags: [] },
  passing: ["hashing_algorithm", "limits"],
  fields: (draft, isNew) => [
    section(t.login, [
      text("name", common.name),
      secret("password", t.password, {
        unseen: !isNew,
        hint: isNew ? t.noPassword : t.newPassword,
      }),
      custom((user) => <PasswordMaker slot={user.at("password")} />),
    ]),
    section(
      t.role,
      [
        choices("tags", titles.tags, tagLabels()),
        !isNew &&
          isOwn(draft) &&
          !listOf(draft.tags).includes("administrator") &&
          custom(() => <Notice tone="warn">{t.ownTag}</Notice>),
      ],
      t.tagsAbout,
    ),
  ],
  consequences: (user) => (isOwn(user) ? t.ownUser : t.closes),
};

const frame = () => ({
  back: href("/users"),
  crumbs: [{ label: titles.users, href: href("/users") }],
});

export function NewUser() {
  const savedTo = (user: Item) => userHref(textOf(user.name));
  return <Editor kind={users} title={t.fresh} savedTo={savedTo} {...frame()} />;
}

export function UserPage({ name }: { name: string }) {
  useSessionRenewal();
  const aside = () => (
    <div class="stack">
      <Rights user={name} />
      <TopicRights user={name} />
    </div>
  );
  const actions = (
    <>
      <Button icon="key" href={href("/tokens", { user: name })}>
        {titles.tokens}
      </Button>
      <Button icon="list" href={href("/audit", { user: name })}>
        {t.actions}
      </Button>
    </>
  );
  return (
    <Editor kind={{ ...users, aside }} id={[name]} title={name} actions={actions} {...frame()} />
  );
}
