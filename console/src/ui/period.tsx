// How far back a page's charts go. The choice is kept in the link.
import { words } from "../lib/i18n";
import { useQuery } from "../lib/router";
import { Segments } from "./tabs";

const t = words({
  period: ["Period", "Период"],
  minutes: ["10 min", "10 мин"],
  hour: ["1 hour", "1 час"],
  day: ["1 day", "Сутки"],
});

/** In seconds: how far back, and in what steps. */
const PERIODS = { minutes: [600, 5], hour: [3600, 30], day: [86_400, 600] } as const;
const IDS = ["minutes", "hour", "day"] as const;

/** Gives the query that asks the API for those samples, and the buttons that choose. */
export function usePeriod() {
  const [{ period }, setQuery] = useQuery();
  const chosen = IDS.find((id) => id === period) ?? "minutes";
  const [age, step] = PERIODS[chosen];
  return {
    query: { msg_rates_age: age, msg_rates_incr: step, lengths_age: age, lengths_incr: step },
    choice: (
      <Segments
        label={t.period}
        choices={IDS.map((id) => ({ id, label: t[id] }))}
        value={chosen}
        onChange={(id) => setQuery({ period: id })}
      />
    ),
  };
}
