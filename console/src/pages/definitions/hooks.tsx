// Webhooks: the address that each listens at, how a sender proves itself, and where its posts go.
import {
  choice,
  custom,
  type Item,
  namesFrom,
  secret,
  section,
  type Slot,
  text,
  textOf,
} from "../../editor";
import { words } from "../../lib/i18n";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Button, Card, type Column, CopyButton, ServerList } from "../../ui";
import { editLink, type Subject } from "./subject";
import { shared } from "./words";

const t = words({
  title: ["Webhooks", "Вебхуки"],
  about: [
    "A webhook takes posts from another service, checks who sent each, and publishes it.",
    "Вебхук принимает запросы другого сервиса, проверяет отправителя и публикует их.",
  ],
  create: ["New webhook", "Новый вебхук"],
  none: ["No webhooks yet", "Вебхуков пока нет"],
  address: ["Address for the sender", "Адрес для отправителя"],
  token: ["Any service, with a token", "Любой сервис, по токену"],
  secret: ["Secret", "Секрет"],
  secretHint: ["It is not shown again once it is saved.", "После сохранения он не показывается."],
  makeSecret: ["Make a random secret", "Создать случайный секрет"],
  copySecret: ["Copy the secret", "Копировать секрет"],
  publishing: ["Where its messages go", "Куда идут сообщения"],
  eventName: ["The event's name", "Имя события"],
  userHint: ["It publishes with this user's rights.", "Публикация идёт с его правами."],
});

const senders = () => ({ github: "GitHub", jira: "Jira", token: t.token });

interface Hook {
  name: string;
  exchange: string;
  verify: keyof ReturnType<typeof senders>;
}

function Address({ name }: { name: string }) {
  const address = new URL(path`bus/hooks/${name}`, location.href).href;
  return (
    <div class="row">
      <code class="change-name">{address}</code>
      <CopyButton text={address} />
    </div>
  );
}

function randomSecret(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

function SecretTools({ slot }: { slot: Slot }) {
  return (
    <div class="row">
      <Button icon="key" onClick={() => slot.set(randomSecret())}>
        {t.makeSecret}
      </Button>
      {slot.value && <CopyButton text={textOf(slot.value)} caption={t.copySecret} />}
    </div>
  );
}

function fields(draft: Item, isNew: boolean) {
  const name = textOf(draft.name);
  const exchanges = namesFrom(path`exchanges/${textOf(draft.vhost) || "/"}`);
  return [
    section(shared.general, [
      text("name", common.name),
      choice("verify", shared.source, senders()),
      secret("secret", t.secret, { hint: t.secretHint, required: isNew, unseen: !isNew }),
      custom((slot) => <SecretTools slot={slot.at("secret")} />),
    ]),
    section(t.publishing, [
      text("vhost", common.vhost, { usual: "/", suggest: namesFrom("vhosts") }),
      text("exchange", shared.exchange, {
        empty: "",
        placeholder: shared.defaultExchange,
        suggest: exchanges,
      }),
      text("routing_key", shared.routingKey, { placeholder: t.eventName }),
      text("user", shared.user, { required: true, hint: t.userHint, suggest: namesFrom("users") }),
    ]),
    name !== "" && section(t.address, [custom(() => <Address name={name} />)]),
  ];
}

const columns = (): Column<Hook>[] => [
  { title: common.name, field: "name", cell: ({ name }) => editLink("/hooks", name) },
  { title: shared.source, field: "verify", cell: ({ verify }) => senders()[verify] },
  {
    title: shared.exchange,
    field: "exchange",
    cell: ({ exchange }) => exchange || shared.defaultExchange,
  },
  { title: shared.user, field: "user" },
  { title: t.address, minor: true, cell: Address },
];

export const hooks: Subject = {
  ...{ path: "/hooks", icon: "globe", order: 90, needs: "administrator", words: t },
  kind: {
    ...{ name: "hooks", api: "hooks", identity: ["name"], fields },
    fresh: { verify: "token", exchange: "" },
  },
  List: ({ empty }) => (
    <Card flush>
      <ServerList
        label={t.title}
        source="/hooks"
        columns={columns()}
        sort="name"
        rowKey={(hook) => hook.name}
        empty={empty}
      />
    </Card>
  ),
};
