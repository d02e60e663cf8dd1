// The lists of policies and of operator policies.
import { wordFor, words } from "../../../lib/i18n";
import { href } from "../../../lib/router";
import { can } from "../../../lib/session";
import { path } from "../../../lib/url";
import { common } from "../../../lib/words";
import { Card, type Column, Empty, Page, ServerList, Tabs } from "../../../ui";
import { vhostColumn } from "../../broker/names";
import { describeTable, type FieldTable } from "../../broker/table_field";
import { Tags } from "../../definitions/subject";
import { NewButton, SELDOM } from "../parts";
import { newNames, parts, type Sort, sortNames, SORTS, targets } from "./sorts";

const t = words({
  policies: [
    "Settings for all the queues and exchanges whose names match, in force at once.",
    "Настройки для всех очередей и обменников с подходящими именами. Действуют сразу.",
  ],
  "operator-policies": [
    "An administrator's limits on queues, on top of any policy. The lowest number wins.",
    "Ограничения для очередей, которые администратор ставит поверх политик. Действует меньшее.",
  ],
  none: ["No policies yet", "Политик пока нет"],
});

interface Policy {
  vhost: string;
  name: string;
  pattern: string;
  "apply-to": string;
  definition: FieldTable;
}

const linkTo = (sort: Sort, { vhost, name }: Policy) => href(path`/${sort}/${vhost}/${name}`);

const columns = (sort: Sort): Column<Policy>[] => [
  {
    title: common.name,
    field: "name",
    cell: (row) => (can("policymaker") ? <a href={linkTo(sort, row)}>{row.name}</a> : row.name),
  },
  ...vhostColumn<Policy>(),
  { title: parts.pattern, cell: ({ pattern }) => <code class="breakable">{pattern}</code> },
  { title: parts.applyTo, field: "apply-to", cell: (row) => wordFor(targets, row["apply-to"]) },
  {
    title: parts.settings,
    cell: ({ definition }) => (
      <Tags names={Object.entries(definition).map(([key, one]) => describeTable({ [key]: one }))} />
    ),
  },
  { title: parts.priority, field: "priority", numeric: true },
];

export function PolicyList({ sort }: { sort: Sort }) {
  const { needs, fresh } = SORTS[sort];
  const tabs = Object.entries(sortNames).map(([id, label]) => ({
    id,
    label,
    href: href(`/${id}`),
  }));
  return (
    <Page
      title={sortNames[sort]}
      description={t[sort]}
      actions={can(needs) && <NewButton to={href(fresh)}>{newNames[sort]}</NewButton>}
    >
      <Tabs label={sortNames.policies} tabs={tabs} current={sort} />
      <Card flush>
        <ServerList
          {...SELDOM}
          label={sortNames[sort]}
          source={`/${sort}`}
          columns={columns(sort)}
          sort="name"
          rowKey={(row) => linkTo(sort, row)}
          empty={<Empty icon="shield" title={t.none} />}
        />
      </Card>
    </Page>
  );
}
