// The first page: the tiles, the worst of what is behind them, the open alerts and the traffic.
import { classes } from "../../lib/classes";
import { formatCount, formatRate } from "../../lib/format";
import { POLL_MS, useApi } from "../../lib/hooks";
import { counted, words } from "../../lib/i18n";
import { can } from "../../lib/session";
import { withQuery } from "../../lib/url";
import {
  Card,
  type Details,
  Empty,
  Figures,
  Icon,
  levels,
  Loaded,
  Page,
  rates,
  TimeChart,
} from "../../ui";
import { usePeriod } from "../../ui/period";
import { OpenAlerts } from "../alerts/list";
import { Problems, TILE_ICONS, TONES } from "./marks";
import { memberHref, sizeOf, STATES, type Tile, useStatus } from "./status";
import { Tiles } from "./tiles";
import { health } from "./words";

const t = words({
  attention: ["Needs attention", "Требует внимания"],
  allWell: ["Everything is working", "Всё работает"],
  allWellText: [
    "Whatever fails, or is about to, will be listed here.",
    "Здесь появится всё, что отказало или вот-вот откажет.",
  ],
  more: counted(
    ["And # more, behind the tiles above.", "And # more, behind the tiles above."],
    [
      "И ещё #: откройте плитку выше.",
      "И ещё #: откройте плитку выше.",
      "И ещё #: откройте плитку выше.",
    ],
  ),
  traffic: ["Traffic", "Поток сообщений"],
  received: ["Received", "Принято"],
  delivered: ["Delivered", "Выдано"],
  queued: ["Messages in queues", "Сообщений в очередях"],
  queues: ["Queues", "Очереди"],
  connections: ["Connections", "Подключения"],
  consumers: ["Consumers", "Потребители"],
});

const MOST_SHOWN = 6;

/** The tiles take turns, so that a hundred shops cannot hide a full disk. */
function worstOf(tiles: Tile[]) {
  return tiles
    .flatMap(({ id, members }) => members.map((member, place) => ({ id, member, place })))
    .filter(({ member }) => member.state !== "ok")
    .sort(
      (a, b) =>
        STATES.indexOf(a.member.state) - STATES.indexOf(b.member.state) || a.place - b.place,
    )
    .slice(0, MOST_SHOWN);
}

function Attention({ tiles }: { tiles: Tile[] }) {
  const worst = worstOf(tiles);
  const unwell = tiles.reduce((sum, { counts }) => sum + sizeOf(counts) - counts.ok, 0);
  return (
    <Card title={t.attention} flush>
      {worst.length === 0 && (
        <Empty tone="ok" icon="check" title={t.allWell}>
          {t.allWellText}
        </Empty>
      )}
      {worst.map(({ id, member }) => (
        <a
          key={[id, member.vhost, member.name].join()}
          class={`entry tone-${TONES[member.state]}`}
          href={memberHref(id, member)}
        >
          <span class="entry-icon">
            <Icon name={TILE_ICONS[id]} size={18} />
          </span>
          <div class="grow">
            <strong>{member.name}</strong> <span class="muted">{member.description}</span>
            <Problems of={member.problems.slice(0, 1)} />
          </div>
          <Icon name="chevronRight" />
        </a>
      ))}
      {unwell > worst.length && (
        <p class="table-footer muted small">{t.more(unwell - worst.length)}</p>
      )}
    </Card>
  );
}

interface Totals {
  message_stats?: { publish_details?: Details; deliver_get_details?: Details };
  queue_totals?: { messages?: number; messages_details?: Details };
  object_totals: Record<"queues" | "connections" | "consumers", number>;
}

function Traffic() {
  const period = usePeriod();
  const totals = useApi<Totals>(withQuery("/overview", period.query), { every: POLL_MS });
  return (
    <Card title={t.traffic} actions={period.choice}>
      <Loaded of={totals}>
        {({ message_stats, queue_totals, object_totals }) => (
          <>
            <Figures
              items={[
                { label: t.queued, value: formatCount(queue_totals?.messages ?? 0) },
                ...(["queues", "connections", "consumers"] as const).map((name) => ({
                  label: t[name],
                  value: formatCount(object_totals[name]),
                })),
              ]}
            />
            <div class="columns">
              <TimeChart
                label={t.traffic}
                format={formatRate}
                height={160}
                series={[
                  { label: t.received, points: rates(message_stats?.publish_details) },
                  { label: t.delivered, points: rates(message_stats?.deliver_get_details) },
                ]}
              />
              <TimeChart
                label={t.queued}
                height={160}
                series={[{ label: t.queued, points: levels(queue_totals?.messages_details) }]}
              />
            </div>
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function OverviewPage() {
  const status = useStatus({ members: MOST_SHOWN });
  if (!can("status")) {
    return (
      <Page title={health.overview}>
        <Traffic />
      </Page>
    );
  }
  return (
    <Page title={health.overview}>
      <Loaded of={status}>
        {({ tiles }) => (
          <div class={classes("stack", status.error && "stale")}>
            <Tiles tiles={tiles} />
            <div class="columns">
              <Attention tiles={tiles} />
              <OpenAlerts />
            </div>
            <Traffic />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
