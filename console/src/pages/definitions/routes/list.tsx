// The list of routes, and beside it a trial of a message against all of them.
import type { ComponentChildren } from "preact";
import type { Item } from "../../../editor";
import { wordFor, words } from "../../../lib/i18n";
import { can } from "../../../lib/session";
import { common } from "../../../lib/words";
import { Card, type Column, ServerList, Tabs, useTab } from "../../../ui";
import { Described, editLink, parkedColumn, type Subject, Tags } from "../subject";
import { shared } from "../words";
import { kind, t as fields } from "./kind";
import { Preview, t as preview } from "./preview";
import { sortOf, stepNames } from "./steps";

const t = words({
  title: ["Routes", "Маршруты"],
  about: [
    "A message takes every route that matches it. One that no route takes is refused.",
    "Сообщение идёт по всем подходящим маршрутам, а если таких нет, отклоняется.",
  ],
  create: ["New route", "Новый маршрут"],
  none: ["No routes yet", "Маршрутов пока нет"],
  list: ["List", "Список"],
});

interface Route {
  name: string;
  description: string;
  when: Partial<Record<string, string[]>>;
  to: (string | { address: string; steps: Item[] })[];
  steps: Item[];
  messages_parked: number;
}

const anyOr = (names?: string[]) =>
  names ? <Tags names={names} /> : <span class="muted">{fields.any}</span>;

function stepsOf({ steps, to }: Route): string {
  const own = to.flatMap((one) => (typeof one === "string" ? [] : one.steps));
  return [...new Set([...steps, ...own].map((step) => wordFor(stepNames, sortOf(step))))].join(
    ", ",
  );
}

const columns = (): Column<Route>[] => [
  {
    title: common.name,
    field: "name",
    cell: ({ name, description }) => (
      <Described description={description}>{editLink("/routes", name)}</Described>
    ),
  },
  { title: shared.source, cell: ({ when }) => anyOr(when.source) },
  { title: shared.dataType, cell: ({ when }) => anyOr(when.data_type) },
  { title: fields.steps, cell: stepsOf, minor: true },
  {
    title: fields.to,
    cell: ({ to }) => (
      <Tags names={to.map((one) => (typeof one === "string" ? one : one.address))} />
    ),
  },
  { title: shared.waiting, field: "messages_ready", numeric: true, minor: true },
  parkedColumn(),
];

function List({ empty }: { empty: ComponentChildren }) {
  const tabs = [
    { id: "list", label: t.list },
    { id: "try", label: preview.trial },
  ] as const;
  const tab = useTab(tabs);
  const mayTry = can("administrator");
  return (
    <>
      {mayTry && <Tabs label={t.title} tabs={tabs} current={tab} />}
      {mayTry && tab === "try" ? (
        <div class="editor">
          <Preview />
        </div>
      ) : (
        <Card flush>
          <ServerList
            label={t.title}
            source="/routes"
            columns={columns()}
            fields={["description", "when", "to", "steps"]}
            sort="name"
            rowKey={(route) => route.name}
            empty={empty}
          />
        </Card>
      )}
    </>
  );
}

export const routes: Subject = {
  ...{ path: "/routes", icon: "route", order: 40, needs: "management" },
  ...{ words: t, kind, List },
};
