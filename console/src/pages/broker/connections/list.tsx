// The list of connections, and the frame that it shares with the list of consumers.
import type { ComponentChildren } from "preact";
import { formatSize } from "../../../lib/format";
import { words } from "../../../lib/i18n";
import { href } from "../../../lib/router";
import { can } from "../../../lib/session";
import { common } from "../../../lib/words";
import { Ago, Badge, Card, type Column, type Details, Empty, Page } from "../../../ui";
import { ServerList, Tabs } from "../../../ui";
import { nodeColumn, nouns, vhostColumn } from "../names";
import { type Connection, connectionPath, peerOf, terms, titleOf } from "./connection";

const t = words({
  about: [
    "The clients on AMQP, STOMP and MQTT, and who reads each queue.",
    "Клиенты AMQP, STOMP и MQTT и те, кто читает очереди.",
  ],
  own: ["You see only your own.", "Вам видны только ваши."],
  filter: ["Name, user or address", "Имя, пользователь или адрес"],
  none: ["Nobody is connected", "Подключений нет"],
  noneText: [
    "Adapters, and systems that call over HTTP, are not listed here.",
    "Адаптеры и системы, которые работают по HTTP, здесь не показываются.",
  ],
  perSecond: ["/s", "/с"],
});

export function ClientsPage(props: {
  tab: "connections" | "consumers";
  children: ComponentChildren;
}) {
  const tabs = (["connections", "consumers"] as const).map((id) => ({
    id,
    label: terms[id],
    href: href(`/${id}`),
  }));
  return (
    <Page
      title={terms[props.tab]}
      description={can("monitoring") ? t.about : `${t.about} ${t.own}`}
    >
      <Tabs label={terms.connections} tabs={tabs} current={props.tab} />
      <Card flush>{props.children}</Card>
    </Page>
  );
}

export function StateBadge({ state }: Pick<Connection, "state">) {
  return <Badge tone={state === "running" ? "ok" : "warn"}>{terms[state]}</Badge>;
}

export const formatFlow = (details?: Details) => formatSize(details?.rate ?? 0) + t.perSecond;

function Name(connection: Connection) {
  const [title, peer] = [titleOf(connection), peerOf(connection)];
  return (
    <>
      <a href={href(connectionPath(connection.name))}>{title}</a>
      {title !== peer && <div class="muted small">{peer}</div>}
    </>
  );
}

const columns = (): Column<Connection>[] => [
  { title: terms.connection, field: "name", cell: Name },
  { title: nouns.user, field: "user" },
  ...vhostColumn<Connection>(),
  ...nodeColumn<Connection>(),
  { title: common.state, field: "state", cell: StateBadge },
  { title: terms.protocol, field: "protocol", minor: true },
  { title: terms.channels, field: "channels", numeric: true, minor: true },
  {
    title: terms.received,
    field: "recv_oct_details.rate",
    numeric: true,
    cell: (row) => formatFlow(row.recv_oct_details),
  },
  {
    title: terms.sent,
    field: "send_oct_details.rate",
    numeric: true,
    cell: (row) => formatFlow(row.send_oct_details),
  },
  { title: terms.since, field: "connected_at", cell: (row) => <Ago at={row.connected_at} /> },
];

export function Connections() {
  return (
    <ClientsPage tab="connections">
      <ServerList
        label={terms.connections}
        source="/connections"
        columns={columns()}
        fields={["user_provided_name", "peer_host", "peer_port"]}
        sort="-connected_at"
        filter={t.filter}
        rowKey={(row) => row.name}
        empty={
          <Empty icon="connection" title={t.none}>
            {t.noneText}
          </Empty>
        }
      />
    </ClientsPage>
  );
}
