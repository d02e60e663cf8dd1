// What is behind a tile: its groups, and then its members, the worst first.
import { useCauses } from "../../lib/causes";
import { formatCount } from "../../lib/format";
import { words } from "../../lib/i18n";
import { href, hrefWith, useQuery } from "../../lib/router";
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
  Icon,
  Loaded,
  LocalList,
  Notice,
  Page,
} from "../../ui";
import {
  Named,
  Problems,
  StateBadge,
  StateFilter,
  StateShares,
  TILE_ICONS,
  TONES,
  useChosenState,
} from "./marks";
import { NodeCards } from "./node_cards";
import { titleOf } from "./problems";
import {
  type Group,
  holdsSystems,
  type Member,
  memberHref,
  sizeOf,
  STATES,
  type Tile,
  type TileId,
  TILES,
  useStatus,
} from "./status";
import { health, partNames, stateNames, tileNames } from "./words";

const t = words({
  groups: ["Groups", "Группы"],
  causes: ["Causes", "Причины"],
  ungrouped: ["In no group", "Вне групп"],
  queue: ["Queue", "Очередь"],
  part: ["Broken part", "Где сбой"],
  showAll: ["Show all", "Показать все"],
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

const MOST_GROUPS = 12;
/** A link cannot carry the empty name of those in no group, and a name cannot be a space. */
const idOf = (group: string) => group || " ";

function GroupLink({ group, isCause }: { group: Group; isCause: boolean }) {
  const [query] = useQuery();
  const wordCause = useCauses();
  const { name, description, state, counts, figures } = group;
  const isChosen = query.group === idOf(name);
  const tally = STATES.filter((each) => counts[each]).map(
    (each) => `${stateNames[each]}: ${formatCount(counts[each])}`,
  );
  return (
    <a
      class={`group-link tone-${TONES[state]}`}
      aria-current={isChosen || undefined}
      href={hrefWith({ group: !isChosen && idOf(name), page: null })}
    >
      <strong>
        <Icon name={TONES[state]} />{" "}
        {isCause ? wordCause(name) : description || name || t.ungrouped}
      </strong>
      <span class="muted small">
        {isCause ? common.messages(figures.parked ?? 0) : tally.join(" · ")}
      </span>
      {!isCause && <StateShares counts={counts} />}
    </a>
  );
}

function Groups({ tile: { id, groups } }: { tile: Tile }) {
  const [query] = useQuery();
  const isCause = id === "parked";
  const shown = groups.filter(
    ({ name }, place) => query.all || place < MOST_GROUPS || idOf(name) === query.group,
  );
  return groups.some(({ name }) => name) ? (
    <nav class="group-links" aria-label={isCause ? t.causes : t.groups}>
      {shown.map((group) => (
        <GroupLink key={group.name} {...{ group, isCause }} />
      ))}
      {shown.length < groups.length && (
        <Button kind="quiet" href={hrefWith({ all: true })}>
          {t.showAll}: {formatCount(groups.length)}
        </Button>
      )}
    </nav>
  ) : null;
}

const figure = (name: "waiting" | "parked" | "retrying"): Column<Member> => ({
  title: health[name],
  field: `figures.${name}`,
  numeric: true,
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
