// The cluster: its nodes, the journals that they hold, and the database that has it all.
import { formatDuration, formatSize } from "../../../lib/format";
import { words } from "../../../lib/i18n";
import { can } from "../../../lib/session";
import { common } from "../../../lib/words";
import { Badge, Button, Card, type Column, Empty, Facts, Loaded, Notice } from "../../../ui";
import { Page, Progress, Table, Tag } from "../../../ui";
import { nodeHref, NodeLink, nouns } from "../names";
import type { Cluster, Journal, Node, State } from "./cluster";
import { stateNames, TONES, useCluster } from "./cluster";
import { RebalanceButton, RetireButton } from "./orders";

const t = words({
  about: [
    "Nodes that share one database are one broker, which outlives any of them.",
    "Узлы с общей базой данных работают как один брокер, который переживёт потерю любого из них.",
  ],
  single: [
    (name: string) => `${name} is a single node`,
    (name: string) => `${name} — одиночный узел`,
  ],
  singleText: [
    "Its messages are on its own disk. A cluster is several nodes on one PostgreSQL database:",
    "Сообщения хранятся на его диске. Кластер — это несколько узлов с общей базой PostgreSQL:",
  ],
  settled: ["Settled", "Устойчив"],
  unsettled: ["Not settled", "Перестраивается"],
  inPlace: [
    (done: number, all: number) => `Journals in place: ${done} of ${all}`,
    (done: number, all: number) => `Журналов на месте: ${done} из ${all}`,
  ],
  nodes: ["Nodes", "Узлы"],
  address: ["Address", "Адрес"],
  version: ["Version", "Версия"],
  uptime: ["Running for", "Время работы"],
  actions: ["Actions", "Действия"],
  journals: ["Journals", "Журналы"],
  journalsAbout: [
    "Each queue lives in one journal, and one node holds each journal.",
    "Каждая очередь живёт в одном журнале, а каждый журнал обслуживает один узел.",
  ],
  main: ["bus and API", "шина и API"],
  queues: ["Queues", "Очереди"],
  messages: ["Messages", "Сообщения"],
  database: ["Database", "База данных"],
  size: ["Size", "Размер"],
  standbys: ["Synchronous standbys", "Синхронные реплики"],
  noStandby: [
    "It is configured as a single one, with no standby. If it is lost, so are the messages.",
    "Она настроена как одиночная, без реплики. При её потере пропадут и сообщения.",
  ],
  unreachable: [
    "The database is out of reach. Senders are held, and what you see may be out of date.",
    "База данных недоступна. Отправители ждут, а данные на странице могли устареть.",
  ],
});

const badgeOf = (state: State) => <Badge tone={TONES[state]}>{stateNames[state]}</Badge>;

function Nodes({ nodes }: Cluster) {
  const columns: Column<Node>[] = [
    { title: nouns.node, cell: ({ name }) => <NodeLink name={name} /> },
    { title: common.state, cell: ({ state }) => badgeOf(state) },
    { title: t.journals, cell: ({ journals }) => journals.join(", ") || "—" },
    { title: t.address, field: "address", minor: true },
    { title: t.version, field: "version" },
    { title: t.uptime, cell: ({ uptime }) => (uptime === null ? "—" : formatDuration(uptime)) },
  ];
  if (can("administrator")) {
    columns.push({
      title: t.actions,
      controls: true,
      cell: (node) => <RetireButton node={node} all={nodes} />,
    });
  }
  return (
    <Card title={t.nodes} flush>
      <Table label={t.nodes} columns={columns} rows={nodes} rowKey={({ name }) => name} />
    </Card>
  );
}

const journalColumns = (): Column<Journal>[] => [
  {
    title: nouns.journal,
    cell: ({ number }) => (
      <>
        {nouns.journal} {number} {number === 0 && <Tag>{t.main}</Tag>}
      </>
    ),
  },
  {
    title: common.state,
    cell: ({ state, trouble }) => (
      <>
        {badgeOf(state)}
        {trouble && <div class="muted small">{trouble}</div>}
      </>
    ),
  },
  {
    title: nouns.node,
    cell: ({ node, moving_to: to }) => (node ?? "—") + (to && to !== node ? ` → ${to}` : ""),
  },
  { title: t.queues, field: "queues", numeric: true },
  { title: t.messages, field: "messages", numeric: true },
];

function Unsettled({ journals, database }: Cluster) {
  if (database.trouble) {
    return (
      <Notice tone="bad">
        {t.unreachable}
        <div class="small">{database.trouble}</div>
      </Notice>
    );
  }
  const done = journals.filter(({ state }) => state === "running").length;
  const label = t.inPlace(done, journals.length);
  return (
    <Notice tone="info">
      <div class="stack tight">
        {label}
        <Progress label={label} value={done} max={journals.length} />
      </div>
    </Notice>
  );
}

function Parts(cluster: Cluster) {
  const { settled, journals, database } = cluster;
  return (
    <>
      {!settled && <Unsettled {...cluster} />}
      <Nodes {...cluster} />
      <Card title={t.journals} description={t.journalsAbout} flush>
        <Table
          label={t.journals}
          columns={journalColumns()}
          rows={journals}
          rowKey={({ number }) => number}
        />
      </Card>
      <Card title={t.database}>
        <Facts
          items={[
            [t.size, formatSize(database.size)],
            [t.standbys, database.standbys],
          ]}
        />
        {database.single && <Notice tone="warn">{t.noStandby}</Notice>}
      </Card>
    </>
  );
}

function Single({ node }: { node: string }) {
  const toNode = <Button href={nodeHref(node)}>{nouns.node}</Button>;
  return (
    <Card>
      <Empty icon="server" title={t.single(node)} action={toNode}>
        {t.singleText} <code>waybill serve --cluster postgresql://…</code>
      </Empty>
    </Card>
  );
}

export function ClusterPage() {
  const resource = useCluster();
  const cluster = resource.data?.clustered ? resource.data : undefined;
  const badge = cluster?.settled ? (
    <Badge tone="ok">{t.settled}</Badge>
  ) : (
    <Badge tone="warn">{t.unsettled}</Badge>
  );
  return (
    <Page
      title={nouns.cluster}
      badge={cluster && badge}
      description={t.about}
      actions={cluster && can("administrator") && <RebalanceButton />}
    >
      <Loaded of={resource}>
        {(data) => (data.clustered ? <Parts {...data} /> : <Single node={data.node} />)}
      </Loaded>
    </Page>
  );
}
