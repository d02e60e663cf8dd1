// The five tiles: a state, one figure, and the reason in words.
import { formatCount, formatDuration, formatSize } from "../../lib/format";
import { counted, words } from "../../lib/i18n";
import { isClustered } from "../../lib/session";
import { Icon } from "../../ui";
import { StateBadge, StateShares, TILE_ICONS, TONES } from "./marks";
import { titleOf } from "./problems";
import { holdsSystems, sizeOf, type Tile, tileHref } from "./status";
import { health, tileNames } from "./words";

const t = words({
  working: ["working", "в работе"],
  free: ["free", "свободно"],
  inDatabase: ["in the database", "в базе данных"],
  uptime: ["up", "без перерыва"],
  messages: counted(["message", "messages"], ["сообщение", "сообщения", "сообщений"]),
  noneDefined: ["None is defined yet", "Пока не описаны"],
  allWell: ["No faults are known", "Сбоев не замечено"],
  room: ["There is enough room", "Места достаточно"],
  nothingParked: ["Nothing waits for an operator", "Ничто не ждёт оператора"],
  connections: counted(
    ["# client is connected", "# clients are connected"],
    ["Подключён # клиент", "Подключено # клиента", "Подключено # клиентов"],
  ),
  others: counted(
    ["and # other problem", "and # other problems"],
    ["и ещё # проблема", "и ещё # проблемы", "и ещё # проблем"],
  ),
});

const MOST_REASONS = 3;
const AWAY = ["node-lost", "node-silent", "node-stopped"];

/** The figure, its unit, and what to say if nothing is wrong. */
function summaryOf({ id, counts, figures, problems }: Tile): [string, string, string] {
  const size = sizeOf(counts);
  const allBut = (count: number) =>
    `${formatCount(size - count)} ${health.of} ${formatCount(size)}`;
  switch (id) {
    case "brokers": {
      const calm = t.connections(figures.connections ?? 0);
      const away = problems.filter(({ code }) => AWAY.includes(code));
      return isClustered()
        ? [allBut(away.reduce((sum, { count }) => sum + count, 0)), t.working, calm]
        : [formatDuration(figures.uptime ?? 0), t.uptime, calm];
    }
    case "storage":
      return figures.database_bytes === undefined
        ? [formatSize(figures.free ?? 0), t.free, t.room]
        : [formatSize(figures.database_bytes), t.inDatabase, t.allWell];
    case "parked":
      return [formatCount(figures.parked ?? 0), t.messages(figures.parked ?? 0), t.nothingParked];
    default:
      return size === 0 ? ["0", "", t.noneDefined] : [allBut(counts.failed), t.working, t.allWell];
  }
}

function reasonsOf({ id, problems }: Tile): string[] {
  const all = problems.map(({ code, count }) =>
    holdsSystems(id) ? `${titleOf(code)}:\u00a0${formatCount(count)}` : titleOf(code),
  );
  return all.length > MOST_REASONS
    ? [...all.slice(0, MOST_REASONS - 1), t.others(all.length - MOST_REASONS + 1)]
    : all;
}

function TileLink({ tile }: { tile: Tile }) {
  const [figure, unit, calm] = summaryOf(tile);
  const reasons = reasonsOf(tile);
  const isUnused = holdsSystems(tile.id) && sizeOf(tile.counts) === 0;
  const state = isUnused ? "none" : tile.state;
  return (
    <a class={`tile tone-${TONES[state]}`} data-state={state} href={tileHref(tile.id)}>
      <h2>
        <Icon name={TILE_ICONS[tile.id]} size={18} />
        {tileNames[tile.id]}
      </h2>
      <StateBadge state={state} />
      <p class="tile-figure">
        <strong>{figure}</strong> <span class="muted">{unit}</span>
      </p>
      <ul class="plain-list tile-reasons">
        {(reasons.length ? reasons : [calm]).map((reason) => (
          <li key={reason}>{reason}</li>
        ))}
      </ul>
      {holdsSystems(tile.id) && !isUnused && <StateShares counts={tile.counts} />}
    </a>
  );
}

export function Tiles({ tiles }: { tiles: Tile[] }) {
  return (
    <div class="tiles">
      {tiles.map((tile) => (
        <TileLink key={tile.id} tile={tile} />
      ))}
    </div>
  );
}
