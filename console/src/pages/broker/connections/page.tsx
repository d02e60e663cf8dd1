// One connection with its channels, and closing it.
import { useState } from "preact/hooks";
import { api } from "../../../lib/api";
import { formatCount, formatDuration, formatRate, formatSize } from "../../../lib/format";
import { POLL_MS, useApi } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { href, hrefWith, navigate, useQuery } from "../../../lib/router";
import { can, isClustered, session } from "../../../lib/session";
import { path } from "../../../lib/url";
import { common } from "../../../lib/words";
import { Button, Card, type Column, Empty, Facts, FormDialog, Loaded, Notice } from "../../../ui";
import { LocalList, Page, ServerList, TextField, Time } from "../../../ui";
import { NodeLink, nouns } from "../names";
import { describeTable, type FieldTable } from "../table_field";
import {
  type Channel,
  type Connection,
  connectionPath,
  peerOf,
  terms,
  titleOf,
} from "./connection";
import { consumerColumns, consumerKey, formatPrefetch } from "./consumers";
import { formatFlow, StateBadge } from "./list";

const t = words({
  close: ["Close the connection", "Закрыть подключение"],
  closeText: [
    "Its unacknowledged messages go back to their queues. The client may connect again.",
    "Неподтверждённые сообщения вернутся в очереди. Клиент сможет подключиться снова.",
  ],
  reason: ["Reason", "Причина"],
  reasonHint: ["The client is told it.", "Её получит клиент."],
  closed: ["The connection is closed", "Подключение закрыто"],
  gone: ["This connection has ended", "Это подключение уже закрыто"],
  blocked: [
    "The broker is holding back what this client publishes, until its disk has caught up.",
    "Брокер придерживает публикации этого клиента, пока не справится диск.",
  ],
  client: ["Client", "Клиент"],
  address: ["Address", "Адрес"],
  encryption: ["Encryption", "Шифрование"],
  certificate: ["Certificate", "Сертификат"],
  login: ["Login method", "Способ входа"],
  heartbeat: ["Heartbeat", "Контроль связи"],
  off: ["Off", "Выключен"],
  silent: ["The client has said nothing of itself.", "Клиент ничего о себе не сообщил."],
  channel: ["Channel", "Канал"],
  mode: ["Mode", "Режим"],
  confirm: ["Confirms", "С подтверждениями"],
  transactional: ["Transactions", "С транзакциями"],
  plain: ["Plain", "Обычный"],
  unacknowledged: ["Unacknowledged", "Не подтверждено"],
  publishes: ["Publishes", "Публикует"],
  gets: ["Receives", "Получает"],
  noChannels: ["No channel is open", "Открытых каналов нет"],
  consumersOf: ["Consumers on channel", "Потребители канала"],
});

/** A header holds bytes, which `fetch` takes as Latin-1 characters. */
const asHeader = (text: string) => String.fromCharCode(...new TextEncoder().encode(text));

function CloseButton({ name }: { name: string }) {
  const [open, setOpen] = useState(false);
  const [reason, setReason] = useState("");
  const close = async () => {
    const headers = reason.trim() ? { "X-Reason": asHeader(reason) } : undefined;
    await api.delete(connectionPath(name), { headers });
    navigate(href("/connections"));
  };
  return (
    <>
      <Button icon="block" onClick={() => setOpen(true)}>
        {t.close}
      </Button>
      {open && (
        <FormDialog
          title={t.close}
          action={t.close}
          danger
          run={close}
          done={t.closed}
          onClose={() => setOpen(false)}
        >
          <p>{t.closeText}</p>
          <TextField label={t.reason} hint={t.reasonHint} value={reason} onChange={setReason} />
        </FormDialog>
      )}
    </>
  );
}

function Details({ connection: c }: { connection: Connection }) {
  return (
    <Card title={terms.connection}>
      <Facts
        items={[
          [nouns.user, c.user],
          [common.vhost, c.vhost],
          [nouns.node, isClustered() && <NodeLink name={c.node} />],
          [t.address, peerOf(c)],
          [terms.protocol, c.protocol],
          [t.encryption, c.ssl_protocol ? `${c.ssl_protocol}, ${c.ssl_cipher ?? ""}` : common.no],
          [t.certificate, c.peer_cert_subject],
          [t.login, c.auth_mechanism],
          [t.heartbeat, c.timeout ? formatDuration(c.timeout * 1000) : t.off],
          [terms.since, <Time at={c.connected_at} />],
          [terms.received, `${formatSize(c.recv_oct)} (${formatFlow(c.recv_oct_details)})`],
          [terms.sent, `${formatSize(c.send_oct)} (${formatFlow(c.send_oct_details)})`],
        ]}
      />
    </Card>
  );
}

function Client({ properties }: { properties: FieldTable }) {
  const flagOrPair = ([name, value]: [string, unknown]) =>
    value === true ? name : describeTable({ [name]: value });
  const show = (value: unknown) =>
    value && typeof value === "object"
      ? Object.entries(value).map(flagOrPair).join(", ")
      : String(value);
  const items = Object.entries(properties).map(([name, value]) => [name, show(value)] as const);
  return (
    <Card title={t.client}>
      {items.length > 0 ? <Facts items={items} /> : <p class="muted">{t.silent}</p>}
    </Card>
  );
}

const channelColumns = (): Column<Channel>[] => [
  { title: t.channel, field: "number", cell: ({ number }) => `${t.channel} ${number}` },
  {
    title: t.mode,
    cell: (row) => (row.confirm ? t.confirm : row.transactional ? t.transactional : t.plain),
  },
  {
    title: terms.consumers,
    field: "consumer_count",
    numeric: true,
    cell: ({ consumer_count: count, number }) =>
      count > 0 ? (
        <a href={hrefWith({ channel: number })} title={`${t.consumersOf} ${number}`}>
          {formatCount(count)}
        </a>
      ) : (
        "0"
      ),
  },
  {
    title: terms.prefetch,
    field: "prefetch_count",
    numeric: true,
    cell: (row) => formatPrefetch(row.prefetch_count),
  },
  { title: t.unacknowledged, field: "messages_unacknowledged", numeric: true },
  {
    title: t.publishes,
    field: "message_stats.publish_details.rate",
    numeric: true,
    cell: (row) => formatRate(row.message_stats?.publish_details?.rate ?? 0),
  },
  {
    title: t.gets,
    field: "message_stats.deliver_get_details.rate",
    numeric: true,
    cell: (row) => formatRate(row.message_stats?.deliver_get_details?.rate ?? 0),
  },
];

function ChannelConsumers({ connection, number }: { connection: string; number: string }) {
  const name = `${connection} (${number})`;
  const title = `${t.consumersOf} ${number}`;
  return (
    <Card title={title} flush>
      <Loaded of={useApi<Channel>(path`/channels/${name}`, { every: POLL_MS })}>
        {({ consumer_details: rows = [] }) => (
          <LocalList
            label={title}
            prefix="consumer-"
            columns={consumerColumns()}
            rows={rows}
            rowKey={consumerKey}
            filter={false}
            empty={null}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function ConnectionPage({ name }: { name: string }) {
  const [query] = useQuery();
  const resource = useApi<Connection>(connectionPath(name), { every: POLL_MS });
  const { data, error } = resource;
  const mayClose = can("administrator") || data?.user === session.value.user?.name;
  return (
    <Page
      title={data ? titleOf(data) : name}
      crumbs={[{ label: terms.connections, href: href("/connections") }]}
      badge={data && <StateBadge state={data.state} />}
      actions={data && mayClose && <CloseButton name={name} />}
    >
      {error?.status === 404 ? (
        <Card>
          <Empty icon="connection" title={t.gone} />
        </Card>
      ) : (
        <Loaded of={resource}>
          {(connection) => (
            <>
              {connection.state === "blocked" && <Notice tone="warn">{t.blocked}</Notice>}
              <Card title={terms.channels} flush>
                <ServerList
                  label={terms.channels}
                  source={`${connectionPath(name)}/channels`}
                  columns={channelColumns()}
                  sort="number"
                  pageSize={20}
                  filter={false}
                  rowKey={(row) => row.number}
                  empty={<Empty title={t.noChannels} />}
                />
              </Card>
              {query.channel && <ChannelConsumers connection={name} number={query.channel} />}
              <div class="columns">
                <Details connection={connection} />
                <Client properties={connection.client_properties} />
              </div>
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}
