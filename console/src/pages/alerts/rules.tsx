// Rules, each of which changes the times of one kind of alert, or turns it off.
import { flag, section, text } from "../../editor";
import { words } from "../../lib/i18n";
import { common } from "../../lib/words";
import { Card, type Column, ServerList } from "../../ui";
import { editLink, type Subject } from "../definitions/subject";
import { t as shared } from "./words";

const t = words({
  title: ["Rules of alerts", "Правила оповещений"],
  about: [
    "A kind of alert that has no rule is on, with its usual times.",
    "Вид оповещений без правила включён и работает с обычными сроками.",
  ],
  create: ["New rule", "Новое правило"],
  none: ["No rules", "Правил нет"],
  after: ["Fires after", "Срабатывает через"],
  afterHint: ["How long the problem must last, as in 5m", "Сколько длится проблема, например 5m"],
  calm: ["Is resolved after", "Закрывается через"],
  calmHint: ["How long it must stay away", "Сколько времени её не должно быть"],
  enabled: ["On", "Включено"],
});

interface Rule {
  kind: string;
  enabled: boolean;
}

const fields = () => [
  section(shared.alert, [
    text("kind", shared.kind),
    text("after", t.after, { hint: t.afterHint }),
    text("calm", t.calm, { hint: t.calmHint }),
    flag("enabled", t.enabled, { on: true }),
  ]),
];

const columns = (): Column<Rule>[] => [
  { title: shared.kind, field: "kind", cell: ({ kind }) => editLink("/alert-rules", kind) },
  { title: t.after, field: "after" },
  { title: t.calm, field: "calm" },
  { title: t.enabled, cell: ({ enabled }) => (enabled ? common.yes : common.no) },
];

export const rules: Subject = {
  ...{ path: "/alert-rules", icon: "bell", order: 0, needs: "administrator", words: t },
  kind: { name: "alert_rules", api: "alert-rules", identity: ["kind"], fresh: {}, fields },
  List: ({ empty }) => (
    <Card flush>
      <ServerList
        {...{ label: t.title, source: "/alert-rules", empty }}
        columns={columns()}
        rowKey={({ kind }) => kind}
      />
    </Card>
  ),
};
