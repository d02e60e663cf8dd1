// A journey's states as words and colours, and the count of recipients in each.
import { formatCount } from "../../lib/format";
import { plural, words } from "../../lib/i18n";
import { Badge, type IconName, type Tone } from "../../ui";
import { type Recipient, type State, tally } from "./journey";

export const stateNames = words({
  waiting: ["Waiting", "Ожидает"],
  "in-flight": ["On its way", "В пути"],
  retrying: ["Retrying", "Повторяется"],
  parked: ["Parked", "Отложено"],
  delivered: ["Delivered", "Доставлено"],
  expired: ["Expired", "Просрочено"],
  dropped: ["Dropped", "Отброшено"],
});

const inWords = (english: string, one: string, several = one) =>
  [
    (count: number) => `${formatCount(count)} ${english}`,
    (count: number) => plural(count, `#\u00a0${one}`, `#\u00a0${several}`),
  ] as const;

const counts = words({
  waiting: inWords("waiting", "ожидает", "ожидают"),
  "in-flight": inWords("on the way", "в пути"),
  retrying: inWords("retrying", "повторяется", "повторяются"),
  parked: inWords("parked", "отложено"),
  delivered: inWords("delivered", "доставлено"),
  expired: inWords("expired", "просрочено"),
  dropped: inWords("dropped", "отброшено"),
});

export const looks: Record<State, { tone: Tone; icon: IconName }> = {
  waiting: { tone: "warn", icon: "clock" },
  "in-flight": { tone: "info", icon: "send" },
  retrying: { tone: "warn", icon: "retry" },
  parked: { tone: "bad", icon: "parked" },
  delivered: { tone: "ok", icon: "ok" },
  expired: { tone: "neutral", icon: "clock" },
  dropped: { tone: "neutral", icon: "block" },
};

export function StateBadge({ state }: { state: State }) {
  return <Badge {...looks[state]}>{stateNames[state]}</Badge>;
}

/** "497 delivered, 3 waiting" */
export function summaryOf(recipients: Recipient[]): string {
  return tally(recipients)
    .map(([state, count]) => counts[state](count))
    .join(", ");
}
