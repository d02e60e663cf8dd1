// Receivers: where alerts go, which of them, and whether they get there.
import { choice, flag, keyed, list, more, namesFrom, oneOf, section, text } from "../../editor";
import { api } from "../../lib/api";
import { refresh, useAction } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Badge, Button, Card, type Column, ServerList, toast } from "../../ui";
import { endpoint, server } from "../definitions/endpoint";
import { editLink, type Subject } from "../definitions/subject";
import { shared as definitions } from "../definitions/words";
import { LANGUAGES, t as shared } from "./words";

const t = words({
  title: ["Alert receivers", "Получатели оповещений"],
  about: [
    "Each gets one message when alerts fire, and one when they are resolved.",
    "Каждый получает одно сообщение, когда оповещения срабатывают, и одно, когда они закрываются.",
  ],
  create: ["New receiver", "Новый получатель"],
  none: ["Nobody is told of alerts yet", "Оповещения пока никому не отправляются"],
  way: ["Send by", "Куда отправлять"],
  telegram: ["Telegram", "Telegram"],
  mail: ["Mail", "Почта"],
  webhook: ["Webhook", "Вебхук"],
  bot: ["Bot", "Бот"],
  chats: ["Chats", "Чаты"],
  chatsHint: [
    "Their ids. With none, each of the bot's users who has the tag monitoring is told.",
    "Их идентификаторы. Если пусто, пишем каждому пользователю бота с тегом monitoring.",
  ],
  from: ["From", "От кого"],
  to: ["To", "Кому"],
  starttls: ["Require STARTTLS", "Требовать STARTTLS"],
  which: ["Which alerts", "Какие оповещения"],
  all: ["All", "Все"],
  onlyCritical: ["Only critical ones", "Только аварии"],
  kinds: ["Only these kinds", "Только эти виды"],
  except: ["Except these kinds", "Кроме этих видов"],
  systems: ["Only about these systems", "Только об этих системах"],
  wait: ["Gather for", "Собирать в течение"],
  waitHint: [
    "Alerts that come this close together go in one message.",
    "Оповещения с таким промежутком уходят одним сообщением.",
  ],
  consoleHint: ["For a link in letters", "Для ссылки в письмах"],
  ok: ["Delivered", "Доставляется"],
  failing: ["Failing", "Сбой"],
  unused: ["Nothing sent yet", "Ещё не отправлялось"],
  nobody: ["It has nobody to send to", "Отправлять некому"],
  test: ["Send a test", "Проверить"],
  sent: ["The test is sent", "Проверочное сообщение отправлено"],
});

const WAYS = ["telegram", "mail", "webhook"] as const;
const TONES = { ok: "ok", failing: "bad", unused: "neutral" } as const;

interface Receiver extends Partial<Record<(typeof WAYS)[number], object>> {
  name: string;
  delivery: { address: string; state: keyof typeof TONES; cause: string }[];
}

function ways() {
  const chats = [
    text("bot", t.bot, { required: true, suggest: namesFrom("telegram-bots") }),
    list("chats", t.chats, { hint: t.chatsHint }),
  ];
  const letter = [text("from", t.from, { required: true }), list("to", t.to, { required: true })];
  const starttls = flag("starttls", t.starttls, { on: true });
  return [
    keyed("telegram", t.telegram, chats),
    keyed("mail", t.mail, server("smtp://mail.example", letter, [starttls])),
    keyed("webhook", t.webhook, endpoint([], "https://duty.example/alerts")),
  ];
}

function fields() {
  const kinds = { suggest: namesFrom("alert-kinds", "kind") };
  const severities = { warning: t.all, critical: t.onlyCritical };
  return [
    section(definitions.general, [
      text("name", common.name),
      choice("language", shared.language, LANGUAGES, { usual: "en" }),
      oneOf(t.way, ways()),
    ]),
    section(t.which, [
      choice("severity", shared.severity, severities, { usual: "warning" }),
      more([
        list("kinds", t.kinds, kinds),
        list("except", t.except, kinds),
        list("systems", t.systems, { hint: definitions.systemsHint }),
        text("wait", t.wait, { usual: "15s", hint: t.waitHint }),
        text("console_url", shared.consoleUrl, { hint: t.consoleHint }),
      ]),
    ]),
  ];
}

function Delivery({ delivery }: Receiver) {
  return delivery.length === 0 ? (
    <Badge tone="warn">{t.nobody}</Badge>
  ) : (
    delivery.map(({ address, state, cause }) => (
      <div key={address}>
        <Badge tone={TONES[state]}>{t[state]}</Badge> {address}
        {cause && <div class="muted small">{cause}</div>}
      </div>
    ))
  );
}

function TestButton({ name }: { name: string }) {
  const test = useAction(async () => {
    const fault = await api
      .post<{ error: string | null }[]>(path`/alert-receivers/${name}/test`)
      .then(
        (results) => (results.length ? results.find(({ error }) => error)?.error : t.nobody),
        (error: Error) => error.message,
      );
    toast(fault ?? t.sent, fault ? "bad" : "ok");
    refresh();
  });
  return (
    <Button small icon="send" busy={test.busy} onClick={test.run}>
      {t.test}
    </Button>
  );
}

const columns = (): Column<Receiver>[] => [
  { title: common.name, field: "name", cell: ({ name }) => editLink("/alert-receivers", name) },
  { title: t.way, cell: (receiver) => t[WAYS.find((way) => receiver[way]) ?? "webhook"] },
  { title: common.state, prose: true, cell: Delivery },
  { title: shared.actions, cell: ({ name }) => <TestButton name={name} /> },
];

export const receivers: Subject = {
  ...{ path: "/alert-receivers", icon: "send", section: "admin", order: 62, words: t },
  needs: "administrator",
  kind: {
    ...{ name: "alert_receivers", api: "alert-receivers", identity: ["name"], fields },
    fresh: { telegram: {} },
    passing: ["delivery"],
  },
  List: ({ empty }) => (
    <Card flush>
      <ServerList
        {...{ label: t.title, source: "/alert-receivers", empty }}
        columns={columns()}
        rowKey={({ name }) => name}
      />
    </Card>
  ),
};
