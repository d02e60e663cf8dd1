// The row of boxes: source, adapter, hub, adapter, recipient.
import { formatCount, formatDuration, formatList } from "../../lib/format";
import { counted, words } from "../../lib/i18n";
import { Icon, type IconName, Time } from "../../ui";
import { type Recipient, routeOf } from "./journey";
import type { Knowledge } from "./sentence";
import { looks, stateNames, summaryOf } from "./state";
import { type Place, type Station, stationsOf } from "./stations";
import { t as shared } from "./words";

const titles = words({
  source: ["Sender", "Отправитель"],
  "source-adapter": ["Sender’s adapter", "Адаптер отправителя"],
  hub: ["Hub", "Хаб"],
  "recipient-adapter": ["Recipient’s adapter", "Адаптер получателя"],
  recipient: ["Recipient", "Получатель"],
});

const passed = words({
  source: ["Sent", "Отправлено"],
  "source-adapter": ["Accepted", "Принято"],
  hub: ["Accepted", "Принято"],
  "recipient-adapter": ["Stored", "Сохранено"],
  recipient: ["Delivered", "Доставлено"],
});

const t = words({
  way: ["The message’s way", "Путь сообщения"],
  notReached: ["Not reached", "Не дошло"],
  of: ["of", "из"],
  adapters: ["Recipients’ adapters", "Адаптеры получателей"],
  recipients: counted(
    ["# recipient", "# recipients"],
    ["# получатель", "# получателя", "# получателей"],
  ),
  route: ["Route", "Маршрут"],
});

const icons: Record<Place, IconName> = {
  source: "system",
  "source-adapter": "adapter",
  hub: "hub",
  "recipient-adapter": "adapter",
  recipient: "system",
};

interface BoxProps {
  station: Station;
  /** When it came to the box before. */
  before: number | undefined;
  isForMany: boolean;
  /** The system that the box stands for, or else what to say under its title. */
  name?: string;
  known: Knowledge;
}

function Box({ station, before, isForMany, name, known }: BoxProps) {
  const { place, total, reached, held, time } = station;
  const system = known.health.get(name ?? "");
  const [worst] = held;
  const isWhole = reached === total && total > 0;
  const look = worst ? looks[worst.state] : reached > 0 ? looks.delivered : undefined;
  const many = { recipient: t.recipients(total), "recipient-adapter": t.adapters };
  const title = isForMany && place in many ? many[place as keyof typeof many] : titles[place];
  const progress = isWhole
    ? passed[place]
    : `${passed[place]}: ${formatCount(reached)}\u00a0${t.of}\u00a0${formatCount(total)}`;
  const holding = worst && (isForMany ? summaryOf(held) : stateNames[worst.state]);
  return (
    <li
      class={`station tone-${look?.tone ?? "neutral"}`}
      data-reached={reached > 0}
      data-holds={!!worst}
    >
      <div class="station-title">
        <Icon name={system?.isShop ? "shop" : icons[place]} size={18} />
        <strong>{title}</strong>
      </div>
      <div class="station-name">
        {name}
        {system?.description && <div class="muted small">{system.description}</div>}
      </div>
      <div class="station-state toned">
        {look && <Icon name={look.icon} size={15} />} {holding ?? (look ? progress : t.notReached)}
      </div>
      <div class="station-time muted small">
        {time !== undefined && <Time at={time} />}
        {time !== undefined && before !== undefined && time > before && (
          <span class="nowrap">+{formatDuration(time - before)}</span>
        )}
      </div>
    </li>
  );
}

/** Draws the way to these recipients, of which there is one for each queue. */
export function Track({ recipients, known }: { recipients: Recipient[]; known: Knowledge }) {
  const { journey, health } = known;
  const hasAdapter = (queue: string) => (health.get(queue)?.parts?.link ?? "none") !== "none";
  const stations = stationsOf(journey, recipients, hasAdapter);
  const queues = new Set(recipients.map((each) => each.queue));
  const routes = journey.recipients
    .filter(({ queue, passed_to }) => [queue, ...(passed_to ?? [])].some((to) => queues.has(to)))
    .flatMap(({ queue }) => routeOf(queue) ?? []);
  const only = recipients.length === 1 ? recipients[0]?.queue : undefined;
  const names: Partial<Record<Place, string>> = {
    source: journey.source || shared.unknown,
    hub: routes.length > 0 ? `${t.route} ${formatList([...new Set(routes)])}` : undefined,
    recipient: only && !routeOf(only) ? only : undefined,
  };
  return (
    <ol class="track plain-list" aria-label={t.way}>
      {stations.map((station, at) => (
        <Box
          key={station.place}
          before={stations[at - 1]?.time}
          isForMany={recipients.length > 1}
          name={names[station.place]}
          {...{ station, known }}
        />
      ))}
    </ol>
  );
}
