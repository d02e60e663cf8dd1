// What is known of the systems that a message passes: who they are, and what is wrong with them.
import { useMemo } from "preact/hooks";
import { formatTime } from "../../lib/format";
import { POLL_MS, useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { can } from "../../lib/session";

interface Problem {
  code: string;
  state: string;
  since?: number | null;
}

interface Member {
  name: string;
  description?: string;
  paused?: boolean;
  parts?: { link: string };
  problems: Problem[];
}

export type Health = Member & { isShop: boolean };

/** Empty for a reader who may not see the status. */
export function useHealth(): Map<string, Health> {
  const maySee = can("status");
  const { data } = useApi<{ tiles: { id: string; members: Member[] }[] }>(
    maySee ? "/status" : null,
    { every: 2 * POLL_MS },
  );
  return useMemo(() => {
    const tiles = data?.tiles.filter(({ id }) => id === "shops" || id === "central") ?? [];
    return new Map(
      tiles.flatMap(({ id, members }) =>
        members.map((each) => [each.name, { ...each, isShop: id === "shops" }] as const),
      ),
    );
  }, [data]);
}

/** A sentence about a shop or another system, from a time on if that is known. */
type Trouble = (isShop: boolean, since: string) => string;

const en = (text: string): Trouble => {
  return (isShop, since) =>
    `${text.replace("WHO", isShop ? "shop" : "system")}${since && ` since ${since}`}.`;
};
const ru = (ofShop: string, ofSystem = ofShop): Trouble => {
  return (isShop, since) => `${isShop ? ofShop : ofSystem}${since && ` с ${since}`}.`;
};

const troubles = words({
  paused: [
    en("An operator has paused deliveries to the WHO"),
    ru("Оператор приостановил доставку"),
  ],
  "link-down": [en("The WHO has been offline"), ru("Магазин не на связи", "Система не на связи")],
  "adapter-stopped": [
    en("The WHO’s adapter has been stopped"),
    ru("Адаптер магазина остановлен", "Адаптер системы остановлен"),
  ],
  "rival-adapters": [
    en("Two adapters keep displacing each other at the WHO"),
    ru("Два адаптера получателя вытесняют друг друга"),
  ],
  "adapter-disk-full": [
    en("The disk of the WHO’s adapter is full"),
    ru("У адаптера получателя заполнен диск"),
  ],
  "command-failed": [
    en("A failed command has blocked the WHO’s adapter"),
    ru("Адаптер получателя заблокирован из-за сбоя команды"),
  ],
  "publication-down": [
    en("The WHO’s web server does not answer"),
    ru("Веб-сервер магазина не отвечает", "Веб-сервер системы не отвечает"),
  ],
  "system-down": [
    en("The WHO’s web server answers, but the software behind it is down"),
    ru("Веб-сервер получателя отвечает, но учётная система за ним не работает"),
  ],
  "connector-failing": [
    en("One of the WHO’s connectors has been failing"),
    ru("Один из коннекторов получателя даёт сбой"),
  ],
  "delivery-failing": [
    en("The WHO has been out of reach"),
    ru("Магазин недоступен", "Система недоступна"),
  ],
});

/** Why a system takes no messages, if anything is known against it. */
export function troubleOf(health: Health | undefined): string | undefined {
  const problems: Partial<Problem>[] = health?.paused
    ? [{ code: "paused" }]
    : (health?.problems ?? []);
  const { code, since } = problems.find(({ code = "" }) => code in troubles) ?? {};
  const time = since ? formatTime(since) : "";
  return code && troubles[code as keyof typeof troubles](health?.isShop ?? false, time);
}
