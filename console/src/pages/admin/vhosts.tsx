// Virtual hosts: the list, and the form of one with its users and limits beside it.
import { Editor, type Item, type Kind, list, section, text, textOf } from "../../editor";
import { formatRate } from "../../lib/format";
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { common } from "../../lib/words";
import { Card, type Column, type Details, Empty, Page, ServerList } from "../../ui";
import { Limits } from "./limits";
import { NewButton, tagsCell, useSessionRenewal, vhostHref } from "./parts";
import { Rights } from "./rights";
import { titles } from "./words";

const t = words({
  about: [
    "Each has its own queues, exchanges and rights. The bus lives in “/”.",
    "У каждого свои очереди, обменники и права. Шина работает в «/».",
  ],
  fresh: ["New virtual host", "Новый виртуальный хост"],
  creator: ["You get full rights in it.", "Вы получите в нём полные права."],
  description: ["Description", "Описание"],
  messages: ["Messages", "Сообщения"],
  rate: ["Published", "Публикуется"],
  none: ["No virtual hosts", "Виртуальных хостов нет"],
  goes: [
    (messages: string) => `Its connections will close, and all in it will go, with ${messages}.`,
    (messages: string) =>
      `Его подключения закроются, а всё содержимое пропадёт. В нём ${messages}.`,
  ],
  bus: ["The bus lives here, and will stop.", "Здесь работает шина, и она остановится."],
});

interface Vhost {
  name: string;
  tags: string[];
  message_stats?: { publish_details?: Details };
}

const LENGTHS = ["messages", "messages_ready", "messages_unacknowledged"];

const vhosts: Kind = {
  name: "vhosts",
  api: "vhosts",
  identity: ["name"],
  fresh: { name: "" },
  passing: [
    ...["metadata", "default_queue_type", "tracing", "cluster_state", "message_stats"],
    ...LENGTHS.flatMap((length) => [length, `${length}_details`]),
  ],
  fields: (_draft, isNew) => [
    section(common.vhost, [
      text("name", common.name, { hint: isNew && t.creator }),
      list("tags", titles.tags),
      text("description", t.description, { wide: true }),
    ]),
  ],
  consequences: ({ name, messages }) =>
    `${t.goes(common.messages(Number(messages ?? 0)))} ${name === "/" ? t.bus : ""}`,
};

const columns = (): Column<Vhost>[] => [
  {
    title: common.name,
    field: "name",
    cell: ({ name }) => (
      <a class="roomy" href={vhostHref(name)}>
        {name}
      </a>
    ),
  },
  { title: t.description, field: "description" },
  { title: titles.tags, field: "tags", cell: tagsCell },
  { title: t.messages, field: "messages", numeric: true },
  {
    title: t.rate,
    field: "message_stats.publish_details.rate",
    numeric: true,
    cell: (row) => formatRate(row.message_stats?.publish_details?.rate ?? 0),
  },
];

export function Vhosts() {
  return (
    <Page
      title={titles.vhosts}
      description={t.about}
      actions={<NewButton to={href("/new/vhost")}>{t.fresh}</NewButton>}
    >
      <Card flush>
        <ServerList
          label={titles.vhosts}
          source="/vhosts"
          columns={columns()}
          fields={[]}
          sort="name"
          rowKey={(row) => row.name}
          empty={<Empty icon="globe" title={t.none} />}
        />
      </Card>
    </Page>
  );
}

const frame = () => ({
  back: href("/vhosts"),
  crumbs: [{ label: titles.vhosts, href: href("/vhosts") }],
});

export function NewVhost() {
  useSessionRenewal();
  const savedTo = (vhost: Item) => vhostHref(textOf(vhost.name));
  return <Editor kind={vhosts} title={t.fresh} savedTo={savedTo} {...frame()} />;
}

export function VhostPage({ name }: { name: string }) {
  useSessionRenewal();
  const aside = () => (
    <div class="stack">
      <Rights vhost={name} />
      <Limits vhost={name} />
    </div>
  );
  return <Editor kind={{ ...vhosts, aside }} id={[name]} title={name} {...frame()} />;
}
