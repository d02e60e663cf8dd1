// The node: what it uses and has left, where it listens, and the state of its tracing.
import { formatCount, formatDate, formatDuration, formatSize } from "../../lib/format";
import { POLL_MS, useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { href, useQuery } from "../../lib/router";
import { isClustered } from "../../lib/session";
import { Ago, Badge, Card, type Column, Facts, Loaded, Notice, Page } from "../../ui";
import { Button, Empty, Progress, Table, Tabs, Time, type Tone } from "../../ui";
import { nodeHref, nouns } from "./names";

const t = words({
  nodes: ["Nodes", "Узлы"],
  away: ["This node is not running", "Этот узел не работает"],
  unknown: ["There is no such node", "Такого узла нет"],
  up: ["running for", "работает"],
  memory: ["Memory", "Память"],
  descriptors: ["Open files", "Открытые файлы"],
  disk: ["Disk", "Диск"],
  of: ["of", "из"],
  free: ["free", "свободно"],
  reserve: [
    (size: string) => `Publishers are held when ${size} is left.`,
    (size: string) => `Когда останется ${size}, приём сообщений остановится.`,
  ],
  full: [
    "The disk is nearly full, so publishers are held.",
    "Диск почти заполнен, поэтому приём сообщений остановлен.",
  ],
  listeners: ["Listeners", "Порты"],
  protocol: ["Protocol", "Протокол"],
  address: ["Address", "Адрес"],
  port: ["Port", "Порт"],
  certificate: ["Certificate", "Сертификат"],
  noTls: [
    "There is none, so passwords and messages travel unencrypted.",
    "Сертификата нет, поэтому пароли и сообщения передаются без шифрования.",
  ],
  valid: ["Valid until", "Действует до"],
  expired: ["Expired on", "Истёк"],
  store: ["Trace store", "Хранилище трассировки"],
  storeAbout: ["Journeys are read from it.", "Из него читаются пути сообщений."],
  storesAbout: ["The sum of all nodes.", "Сумма по всем узлам."],
  size: ["Size", "Размер"],
  oldest: ["Oldest event", "Самое старое событие"],
  log: ["Trace log", "Журнал трассировки"],
  off: ["Off", "Выключен"],
  lines: ["Lines written", "Записано строк"],
  dropped: ["Lines lost", "Потеряно строк"],
});

interface Node {
  name: string;
  /** If not, it has nothing but its name. */
  running: boolean;
  uptime: number;
  mem_used: number;
  mem_limit: number;
  fd_used: number;
  fd_total: number;
  disk_free: number;
  disk_free_limit: number;
  disk_free_alarm: boolean;
  certificate_expires_at: number | null;
}

interface Listener {
  node: string;
  protocol: string;
  ip_address: string;
  port: number;
}

interface Overview {
  product_version: string;
  listeners: Listener[];
}

interface Trace {
  settings_error: string | null;
  log: { path: string; lines: number; dropped: number; error: string | null } | null;
  store: { bytes: number; oldest: number | null; error: string | null };
}

interface Status {
  tiles: {
    id: string;
    members: { name: string; figures: { total?: number }; problems: { code: string }[] }[];
  }[];
}

/** The server judges the node, so that this page and the overview agree. */
function judgementOf(status: Status | undefined, node: string) {
  const members = (status?.tiles ?? [])
    .filter(({ id }) => id === "brokers" || id === "storage")
    .flatMap((tile) => tile.members.filter(({ name }) => name === node));
  const codes = members.flatMap(({ problems }) => problems.map(({ code }) => code));
  return {
    diskSize: members.find(({ figures }) => figures.total)?.figures.total,
    tone: (warning: string, failure = ""): Tone =>
      codes.includes(failure) ? "bad" : codes.includes(warning) ? "warn" : "ok",
  };
}

type Judgement = ReturnType<typeof judgementOf>;

interface GaugeProps {
  label: string;
  figure: string;
  whole: string;
  value: number;
  max: number;
  tone: Tone;
  note?: string;
}

function Gauge({ figure, whole, note, ...bar }: GaugeProps) {
  return (
    <Card title={bar.label}>
      <div class="stack tight">
        <p>
          <strong class="gauge-figure">{figure}</strong> <span class="muted">{whole}</span>
        </p>
        <Progress {...bar} />
        {note && <p class="muted small">{note}</p>}
      </div>
    </Card>
  );
}

function Gauges({ node, diskSize, tone }: Judgement & { node: Node }) {
  return (
    <div class="gauges">
      <Gauge
        label={t.memory}
        figure={formatSize(node.mem_used)}
        whole={`${t.of} ${formatSize(node.mem_limit)}`}
        value={node.mem_used}
        max={node.mem_limit}
        tone={tone("memory-high")}
      />
      <Gauge
        label={t.disk}
        figure={formatSize(node.disk_free)}
        whole={diskSize ? `${t.free} ${t.of} ${formatSize(diskSize)}` : t.free}
        value={diskSize ? diskSize - node.disk_free : 0}
        max={diskSize ?? node.disk_free}
        tone={tone("disk-filling", "disk-full")}
        note={t.reserve(formatSize(node.disk_free_limit))}
      />
      <Gauge
        label={t.descriptors}
        figure={formatCount(node.fd_used)}
        whole={`${t.of} ${formatCount(node.fd_total)}`}
        value={node.fd_used}
        max={node.fd_total}
        tone={tone("descriptors-high")}
      />
    </div>
  );
}

function Certificate({ expiry, tone }: { expiry: number | null; tone: Tone }) {
  return (
    <Card title={t.certificate}>
      {expiry ? (
        <div class="row">
          <Badge tone={tone}>
            {tone === "bad" ? t.expired : t.valid} {formatDate(expiry)}
          </Badge>
          <Ago at={expiry} />
        </div>
      ) : (
        <p class="muted">{t.noTls}</p>
      )}
    </Card>
  );
}

function Tracing({ store, log, settings_error }: Trace) {
  const errors = [store.error, log?.error, settings_error];
  return (
    <>
      {errors.map(
        (error) =>
          error && (
            <Notice key={error} tone="bad">
              {error}
            </Notice>
          ),
      )}
      <Facts
        items={[
          [t.size, formatSize(store.bytes)],
          [t.oldest, store.oldest !== null && <Time at={store.oldest} />],
          [t.log, log ? <code>{log.path}</code> : t.off],
          [t.lines, log && formatCount(log.lines)],
          [t.dropped, log && formatCount(log.dropped)],
        ]}
      />
    </>
  );
}

const listenerColumns = (): Column<Listener>[] => [
  { title: t.protocol, field: "protocol" },
  { title: t.address, field: "ip_address", minor: true },
  { title: t.port, numeric: true, cell: ({ port }) => port },
];

function Absent({ title }: { title: string }) {
  const toCluster = <Button href={href("/cluster")}>{nouns.cluster}</Button>;
  return (
    <Card>
      <Empty icon="server" title={title} action={toCluster} />
    </Card>
  );
}

export function NodePage() {
  const polled = { every: POLL_MS };
  const nodes = useApi<Node[]>("/nodes", polled);
  const [{ name }] = useQuery();
  const status = useApi<Status>("/status?members=100", polled);
  const trace = useApi<Trace>("/trace", polled);
  const overview = useApi<Overview>("/overview?columns=product_version,listeners");
  const node = nodes.data?.find((each) => (name ? each.name === name : each.running));
  const judgement = judgementOf(status.data, node?.name ?? "");
  // The nodes of a cluster may differ in their versions, which its own page lists.
  const version = !isClustered() && `Waybill ${overview.data?.product_version ?? ""}`;
  const about = node?.running ? [node.name, version, `${t.up} ${formatDuration(node.uptime)}`] : [];
  return (
    <Page title={nouns.node} description={about.filter(Boolean).join(" · ")}>
      {isClustered() && nodes.data && (
        <Tabs
          label={t.nodes}
          current={node?.name ?? ""}
          tabs={nodes.data.map(({ name: id }) => ({ id, label: id, href: nodeHref(id) }))}
        />
      )}
      <Loaded of={nodes}>
        {() =>
          !node?.running ? (
            <Absent title={node ? t.away : t.unknown} />
          ) : (
            <>
              {node.disk_free_alarm && <Notice tone="bad">{t.full}</Notice>}
              <Gauges node={node} {...judgement} />
              <div class="columns">
                <Card title={t.listeners} flush>
                  <Loaded of={overview}>
                    {({ listeners }) => (
                      <Table
                        label={t.listeners}
                        columns={listenerColumns()}
                        rows={listeners.filter((each) => each.node === node.name)}
                        rowKey={(row) => `${row.protocol} ${row.ip_address} ${row.port}`}
                      />
                    )}
                  </Loaded>
                </Card>
                <div class="stack">
                  <Certificate
                    expiry={node.certificate_expires_at}
                    tone={judgement.tone("certificate-expiring", "certificate-expired")}
                  />
                  <Card title={t.store} description={isClustered() ? t.storesAbout : t.storeAbout}>
                    <Loaded of={trace}>{(data) => <Tracing {...data} />}</Loaded>
                  </Card>
                </div>
              </div>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
