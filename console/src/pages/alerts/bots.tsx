// Telegram bots: their tokens, who may use each and with whose rights, and who else has written.
import { choice, more, namesFrom, number, repeat, secret, section, text } from "../../editor";
import { words } from "../../lib/i18n";
import { common } from "../../lib/words";
import { Badge, Card, type Column, CopyButton, ServerList } from "../../ui";
import { editLink, type Subject } from "../definitions/subject";
import { shared as definitions } from "../definitions/words";
import { LANGUAGES, t as shared } from "./words";

const t = words({
  title: ["Telegram bots", "Боты Telegram"],
  about: [
    "A bot answers the people whom it lists. To get alerts from it, add a receiver too.",
    "Бот отвечает тем, кто есть в его списке. Чтобы он слал оповещения, добавьте получателя.",
  ],
  create: ["New bot", "Новый бот"],
  none: ["No bots yet", "Ботов пока нет"],
  token: ["Token", "Токен"],
  tokenHint: ["From @BotFather", "Его выдаёт @BotFather"],
  consoleHint: [
    "With https://. The bot then opens the console as a Mini App.",
    "С https://. Тогда бот будет открывать консоль как мини-приложение.",
  ],
  api: ["Bot API server", "Сервер Bot API"],
  proxy: ["HTTP proxy", "HTTP-прокси"],
  people: ["People", "Люди"],
  peopleHint: [
    "Have each write to the bot. Their id then shows in the list of bots.",
    "Попросите каждого написать боту. Его идентификатор появится в списке ботов.",
  ],
  addPerson: ["Add a person", "Добавить человека"],
  person: [(at: number) => `Person ${at}`, (at: number) => `Человек ${at}`],
  id: ["Telegram id", "Идентификатор Telegram"],
  user: ["With the rights of", "С правами пользователя"],
  strangers: ["Have written, and are not listed", "Писали боту, но не в списке"],
  starting: ["Starting", "Запускается"],
  up: ["Listening", "На связи"],
  down: ["Failing", "Сбой"],
});

const TONES = { starting: "neutral", up: "ok", down: "bad" } as const;

interface Bot {
  name: string;
  users: unknown[];
  link: { state: keyof typeof TONES; cause?: string; strangers?: { id: number; name: string }[] };
}

function fields() {
  const people = repeat("users", {
    add: { [t.addPerson]: {} },
    title: (_, at) => t.person(at),
    compact: true,
    fields: () => [
      number("id", t.id, { required: true }),
      text("user", t.user, { required: true, suggest: namesFrom("users") }),
      choice("language", shared.language, { "": "", ...LANGUAGES }),
    ],
  });
  return [
    section(definitions.general, [
      text("name", common.name),
      secret("token", t.token, { required: true, hint: t.tokenHint }),
      text("console_url", shared.consoleUrl, { hint: t.consoleHint }),
      more([
        text("api_url", t.api, { usual: "https://api.telegram.org" }),
        text("proxy", t.proxy, { placeholder: "http://proxy.example:3128" }),
      ]),
    ]),
    section(t.people, [people], t.peopleHint),
  ];
}

const columns = (): Column<Bot>[] => [
  { title: common.name, field: "name", cell: ({ name }) => editLink("/telegram-bots", name) },
  {
    title: common.state,
    prose: true,
    cell: ({ link }) => (
      <>
        <Badge tone={TONES[link.state]}>{t[link.state]}</Badge>
        {link.cause && <div class="muted small">{link.cause}</div>}
      </>
    ),
  },
  { title: t.people, numeric: true, cell: ({ users }) => users.length },
  {
    title: t.strangers,
    prose: true,
    cell: ({ link }) =>
      link.strangers?.map(({ id, name }) => (
        <div key={id} class="row">
          <code>{id}</code> <CopyButton text={String(id)} /> {name}
        </div>
      )),
  },
];

export const bots: Subject = {
  ...{ path: "/telegram-bots", icon: "terminal", section: "admin", order: 64, words: t },
  needs: "administrator",
  kind: {
    ...{ name: "telegram_bots", api: "telegram-bots", identity: ["name"], fields },
    fresh: {},
    passing: ["link"],
  },
  List: ({ empty }) => (
    <Card flush>
      <ServerList
        {...{ label: t.title, source: "/telegram-bots", empty }}
        columns={columns()}
        rowKey={({ name }) => name}
      />
    </Card>
  ),
};
