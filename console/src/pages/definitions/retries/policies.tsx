// Retry policies: the list, and the form of their stages.
import type { ComponentChildren } from "preact";
import { choice, custom, type Item, number, oneOf, repeat, section, text } from "../../../editor";
import { useApi } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { common } from "../../../lib/words";
import { Card, Loaded } from "../../../ui";
import { editLink, type Subject } from "../subject";
import { shared } from "../words";
import { Timeline } from "./timeline";

const t = words({
  title: ["Retries", "Повторы"],
  about: [
    "A retry policy says when a refused message is tried again, and when to give up.",
    "Политика повторов задаёт, когда снова доставлять отклонённое сообщение и когда сдаться.",
  ],
  create: ["New retry policy", "Новая политика повторов"],
  none: ["No retry policies yet", "Политик повторов пока нет"],
  usual: ["Without a policy", "Без политики"],
  usualAbout: [
    "What the bus does for a system that names none.",
    "Так шина поступает с системой, у которой политика не указана.",
  ],
  stages: ["Stages", "Этапы"],
  stagesAbout: [
    "They run in order. A time is such as 500ms, 2s, 5m, 24h or 7d.",
    "Выполняются по порядку. Время пишется так: 500ms, 2s, 5m, 24h или 7d.",
  ],
  stage: ["Stage", "Этап"],
  addStage: ["Add a stage", "Добавить этап"],
  sort: ["It lasts", "Длительность"],
  counted: ["Some attempts", "Число попыток"],
  timed: ["Some time", "Заданное время"],
  spread: ["Attempts within a time", "Попытки за время"],
  endless: ["Without end", "Без конца"],
  attempts: ["Attempts", "Попыток"],
  every: ["Every", "Интервал"],
  for: ["For", "В течение"],
  within: ["Within", "Уложиться в"],
  then: ["If the recipient stays unreachable", "Если получатель так и недоступен"],
  keep: ["Alert, and go on trying", "Оповестить и пробовать дальше"],
  park: ["Alert, and park the message", "Оповестить и отложить"],
});

/** As in docs/delivery.md. */
const USUAL: Item = {
  stages: [
    { attempts: 5, every: "1s" },
    { attempts: 10, every: "10s" },
    { attempts: 10, every: "1m" },
    { every: "5m", for: "24h" },
  ],
};

function stage() {
  const attempts = number("attempts", t.attempts, { required: true });
  const span = (key: "every" | "for" | "within") => text(key, t[key], { required: true });
  return [
    oneOf(t.sort, [
      { label: t.counted, fresh: { attempts: 10, every: "1m" }, fields: [attempts, span("every")] },
      { label: t.timed, fresh: { every: "5m", for: "24h" }, fields: [span("every"), span("for")] },
      {
        label: t.spread,
        fresh: { attempts: 10, within: "1h" },
        fields: [attempts, span("within")],
      },
      { label: t.endless, fresh: { every: "1h" }, fields: [span("every")] },
    ]),
  ];
}

function fields(draft: Item) {
  const stages = repeat("stages", {
    add: { [t.addStage]: { attempts: 10, every: "1m" } },
    title: (_, place) => `${t.stage} ${place}`,
    fields: stage,
  });
  return [
    section(shared.general, [
      text("name", common.name),
      choice("then", t.then, { "": t.keep, park: t.park }),
    ]),
    section(t.stages, [custom(() => <Timeline policy={draft} />), stages], t.stagesAbout),
  ];
}

function List({ empty }: { empty: ComponentChildren }) {
  const policies = useApi<(Item & { name: string })[]>("/retry-policies");
  return (
    <Loaded of={policies}>
      {(all) => (
        <>
          {all.length === 0 && <Card>{empty}</Card>}
          {all.map((policy) => (
            <Card key={policy.name} title={editLink("/retries", policy.name)}>
              <Timeline policy={policy} />
            </Card>
          ))}
          <Card title={t.usual} description={t.usualAbout}>
            <Timeline policy={USUAL} />
          </Card>
        </>
      )}
    </Loaded>
  );
}

export const retries: Subject = {
  ...{ path: "/retries", icon: "retry", order: 50, needs: "management", words: t, List },
  kind: {
    ...{ name: "retry_policies", api: "retry-policies", identity: ["name"], fields },
    fresh: { stages: [{ attempts: 10, every: "2s" }] },
  },
};
