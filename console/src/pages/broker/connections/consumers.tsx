// Who reads each queue: clients, and the bus itself for the systems that it delivers to.
import { formatCount } from "../../../lib/format";
import { words } from "../../../lib/i18n";
import { href } from "../../../lib/router";
import { common } from "../../../lib/words";
import { Badge, type Column, Empty, ServerList, Tag } from "../../../ui";
import { nouns, QueueLink, vhostColumn } from "../names";
import { connectionPath, type Consumer, terms } from "./connection";
import { ClientsPage } from "./list";

const t = words({
  tag: ["Tag", "Метка"],
  through: ["Reads through", "Читает через"],
  link: ["An adapter's link", "Канал адаптера"],
  hub: ["The hub itself", "Сам хаб"],
  active: ["Active", "Активен"],
  standby: ["On standby", "В резерве"],
  noAck: ["No acknowledgements", "Без подтверждений"],
  exclusive: ["Exclusive", "Монопольно"],
  filter: ["Queue, user or tag", "Очередь или пользователь"],
  none: ["Nobody reads a queue", "Очереди никто не читает"],
});

function Through({ channel_details: { connection_name: name }, consumer_tag: tag }: Consumer) {
  return name ? (
    <a href={href(connectionPath(name))}>{name.split(" -> ")[0]}</a>
  ) : (
    <span class="muted">{tag === "link" ? t.link : t.hub}</span>
  );
}

function State({ active, ack_required, exclusive, channel_details }: Consumer) {
  return (
    <div class="row">
      <Badge tone={active ? "ok" : "neutral"}>{active ? t.active : t.standby}</Badge>
      {!ack_required && <Tag>{t.noAck}</Tag>}
      {exclusive && channel_details.connection_name && <Tag>{t.exclusive}</Tag>}
    </div>
  );
}

export const formatPrefetch = (count: number) => (count ? formatCount(count) : terms.unlimited);

export const consumerKey = ({ queue, channel_details, consumer_tag }: Consumer) =>
  JSON.stringify([queue.vhost, queue.name, channel_details.name, consumer_tag]);

export const consumerColumns = (): Column<Consumer>[] => [
  { title: nouns.queue, field: "queue.name", cell: ({ queue }) => <QueueLink {...queue} /> },
  ...vhostColumn<Consumer>("queue.vhost"),
  { title: nouns.user, field: "channel_details.user" },
  { title: t.through, field: "channel_details.connection_name", cell: Through },
  {
    title: t.tag,
    field: "consumer_tag",
    minor: true,
    // Clients make up long ones, and those of the bus say nothing.
    cell: ({ consumer_tag: tag, channel_details }) =>
      channel_details.connection_name && (
        <code class="consumer-tag" title={tag}>
          {tag}
        </code>
      ),
  },
  { title: common.state, field: "active", cell: State },
  {
    title: terms.prefetch,
    field: "prefetch_count",
    numeric: true,
    minor: true,
    cell: (row) => formatPrefetch(row.prefetch_count),
  },
];

export function Consumers() {
  return (
    <ClientsPage tab="consumers">
      <ServerList
        label={terms.consumers}
        source="/consumers"
        columns={consumerColumns()}
        filter={t.filter}
        rowKey={consumerKey}
        empty={<Empty icon="inbox" title={t.none} />}
      />
    </ClientsPage>
  );
}
