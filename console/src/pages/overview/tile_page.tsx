// What is behind a tile: its groups, and then its members, the worst first.
import { classes } from "../../lib/classes";
import { formatCount } from "../../lib/format";
import { words } from "../../lib/i18n";
import { href, useQuery } from "../../lib/router";
import { can } from "../../lib/session";
import { common } from "../../lib/words";
import { ApiError } from "../../lib/api";
import {
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  Failed,
  Loaded,
  LocalList,
  Notice,
  Page,
} from "../../ui";
import { Groups, idOf } from "./groups";
import { Named, Problems, StateBadge, StateFilter, TILE_ICONS, useChosenState } from "./marks";
import { NodeCards } from "./node_cards";
import { titleOf } from "./problems";
import {
  holdsSystems,
  type Member,
  memberHref,
  sizeOf,
  type Tile,
  type TileId,
  TILES,
  useStatus,
} from "./status";
import { health, partNames, stateNames, tileNames } from "./words";

const t = words({
  queue: ["Queue", "Очередь"],
  part: ["Broken part", "Где сбой"],
  nothing: ["Nothing here", "Здесь пусто"],
  add: ["Add a system", "Добавить систему"],
  handle: ["Handle parked messages", "Разобрать отложенные"],
  cut: ["Only the worst are listed:", "Показаны только худшие:"],
});

const abouts = words({
  shops: [
    "Systems in the group “shops”, or whose address starts with adr:shop:",
    "Системы из группы «shops» и системы, чей адрес начинается с adr:shop:",
  ],
  central: ["Every system that is not a shop", "Все системы, кроме магазинов"],
  brokers: [
    "Memory, open files, certificates and routes",
    "Память, открытые файлы, сертификаты и маршруты",
  ],
  storage: ["The disk, and the record of journeys", "Диск и запись путей сообщений"],
  parked: [
    "Queues with messages that wait for an operator or for another attempt",
    "Очереди, в которых сообщения ждут оператора или повторной попытки",
  ],
});

const figure = (name: "waiting" | "parked" | "retrying"): Column<Member> => ({
  title: health[name],
  field: `figures.${name}`,
  numeric: true,
  cell: ({ figures: { [name]: count = 0 } }) => (
    <span class={classes(name === "parked" && count > 0 && "toned tone-bad")}>
      {formatCount(count)}
    </span>
  ),
});

function columnsOf(id: TileId): Column<Member>[] {
  const name: Column<Member> = {
    title: id === "parked" ? t.queue : partNames.system,
    field: "name",
    cell: (member) => (
      <Named
        {...member}
        to={memberHref(id, member)}
        description={member.vhost === "/" ? "" : (member.vhost ?? member.description)}
      />
    ),
  };
  const state: Column<Member> = {
    title: common.state,
    csv: (member) => stateNames[member.state],
    cell: ({ state, paused }) =>
      paused && state === "ok" ? (
        <Badge tone="info" icon="pause">
          {health.paused}
        </Badge>
      ) : (
        <StateBadge state={state} />
      ),
  };
  if (id === "parked") {
    return [name, state, figure("parked"), figure("retrying")];
  }
  const partOf = ({ problems: [worst] }: Member) => worst?.part && partNames[worst.part];
  return [
    name,
    state,
    { title: t.part, cell: partOf, csv: partOf },
    {
      title: health.problem,
      csv: ({ problems }) => problems.map(({ code }) => titleOf(code)).join(", "),
      cell: ({ problems }) => (problems.length ? <Problems of={problems} /> : null),
    },
    figure("waiting"),
    figure("parked"),
  ];
}

function Members({ tile }: { tile: Tile }) {
  const [{ group }] = useQuery();
  const state = useChosenState();
  const { id, members } = tile;
  const rows = members.filter(
    (member) =>
      (!state || member.state === state) &&
      (!group || member.groups?.some((name) => idOf(name) === group)),
  );
  const mayAdd = holdsSystems(id) && members.length === 0 && can("administrator");
  return (
    <Card flush>
      {members.length < sizeOf(tile.counts) && (
        <Notice tone="info">
          {t.cut} {formatCount(members.length)} {health.of} {formatCount(sizeOf(tile.counts))}
        </Notice>
      )}
      <LocalList
        label={tileNames[id]}
        rows={rows}
        columns={columnsOf(id)}
        rowKey={({ vhost, name }) => [vhost, name].join()}
        text={({ name, description = "" }) => `${name} ${description}`}
        csv={id}
        toolbar={
          <StateFilter
            counts={(tile.groups.find(({ name }) => idOf(name) === group) ?? tile).counts}
          />
        }
        empty={
          <Empty
            icon={TILE_ICONS[id]}
            title={t.nothing}
            action={
              mayAdd && (
                <Button icon="plus" href={href("/systems/new")}>
                  {t.add}
                </Button>
              )
            }
          />
        }
      />
    </Card>
  );
}

function Behind({ id }: { id: TileId }) {
  const status = useStatus();
  const tile = status.data?.tiles.find((each) => each.id === id);
  return (
    <Page
      title={tileNames[id]}
      crumbs={[{ label: health.overview, href: href("/") }]}
      badge={tile && <StateBadge state={tile.state} />}
      description={abouts[id]}
      actions={
        id === "parked" && (
          <Button kind="primary" href={href("/parked")}>
            {t.handle}
          </Button>
        )
      }
    >
      <Loaded of={status}>
        {() =>
          tile &&
          (id === "brokers" || id === "storage" ? (
            <NodeCards tile={tile} />
          ) : (
            <>
              <Groups tile={tile} />
              <Members tile={tile} />
            </>
          ))
        }
      </Loaded>
    </Page>
  );
}

export function TilePage({ tile }: { tile: string }) {
  const id = TILES.find((each) => each === tile);
  return id ? (
    <Behind id={id} />
  ) : (
    <Failed error={new ApiError(404, tile)} retry={() => undefined} />
  );
}
