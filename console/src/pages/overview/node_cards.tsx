// What is behind the tiles of the brokers and of storage: how near each node is to its limits.
import { formatCount, formatDuration, formatSize } from "../../lib/format";
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { can } from "../../lib/session";
import { Button, Card, Figures, Progress } from "../../ui";
import { nodeHref } from "../broker/names";
import { Problems, StateBadge } from "./marks";
import type { Member, Tile } from "./status";
import { health } from "./words";

const t = words({
  uptime: ["Running for", "Работает"],
  connections: ["Connections", "Подключения"],
  memory: ["Memory", "Память"],
  descriptors: ["Open files", "Открытые файлы"],
  disk: ["Disk in use", "Занято на диске"],
  free: ["Free", "Свободно"],
  reserve: ["Senders are held below", "Порог остановки приёма"],
  journeys: ["Journeys take", "Пути сообщений занимают"],
  size: ["The database takes", "База данных занимает"],
  details: ["Details", "Подробнее"],
});

function Gauge(props: {
  label: string;
  used?: number;
  limit?: number;
  format: (amount: number) => string;
}) {
  const { label, used = 0, limit = 0, format } = props;
  return (
    <div class="stack tight">
      <div class="row spread">
        <span>{label}</span>
        <span class="muted">
          {format(used)} {health.of} {format(limit)}
        </span>
      </div>
      <Progress label={label} value={used} max={limit} />
    </div>
  );
}

function Broker({ figures }: Member) {
  return (
    <>
      <Figures
        items={[
          { label: t.uptime, value: formatDuration(figures.uptime ?? 0) },
          { label: t.connections, value: formatCount(figures.connections ?? 0) },
        ]}
      />
      <Gauge
        label={t.memory}
        used={figures.memory}
        limit={figures.memory_limit}
        format={formatSize}
      />
      <Gauge
        label={t.descriptors}
        used={figures.descriptors}
        limit={figures.descriptor_limit}
        format={formatCount}
      />
    </>
  );
}

function Disk({ figures: { free = 0, total = 0, reserve = 0, trace_bytes = 0 } }: Member) {
  return (
    <>
      <Figures
        items={[
          { label: t.free, value: formatSize(free) },
          { label: t.reserve, value: formatSize(reserve) },
          { label: t.journeys, value: formatSize(trace_bytes) },
        ]}
      />
      <Gauge label={t.disk} used={total - free} limit={total} format={formatSize} />
    </>
  );
}

function Measures({ figures, ...rest }: Member) {
  if (figures.database_bytes !== undefined) {
    return <Figures items={[{ label: t.size, value: formatSize(figures.database_bytes) }]} />;
  }
  if (figures.total !== undefined) {
    return <Disk figures={figures} {...rest} />;
  }
  // A node that is away has measured nothing.
  return figures.memory_limit ? <Broker figures={figures} {...rest} /> : null;
}

const detailsHref = ({ name, figures }: Member) =>
  (figures.memory_limit ?? figures.total) ? nodeHref(name) : href("/cluster");

export function NodeCards({ tile }: { tile: Tile }) {
  return (
    <div class="columns">
      {tile.members.map((node) => (
        <Card
          key={node.name}
          title={node.name}
          actions={
            <>
              {tile.members.length > 1 && <StateBadge state={node.state} />}
              {can("monitoring") && (
                <Button small href={detailsHref(node)}>
                  {t.details}
                </Button>
              )}
            </>
          }
        >
          <Problems of={node.problems} causes />
          <Measures {...node} />
        </Card>
      ))}
    </div>
  );
}
