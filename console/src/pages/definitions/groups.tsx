// Groups of systems: those that are defined, and those that only their systems name.
import { list, section, text } from "../../editor";
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { can } from "../../lib/session";
import { common } from "../../lib/words";
import { Card, type Column, ServerList } from "../../ui";
import { ADDRESSES, description } from "./bus_fields";
import { Described, editLink, type Subject, Tags } from "./subject";
import { shared } from "./words";

const t = words({
  title: ["Groups", "Группы"],
  about: [
    "A route that names group:NAME reaches all its members, so a new shop needs no other change.",
    "Маршрут с адресом group:ИМЯ ведёт ко всем участникам, и для нового магазина его не меняют.",
  ],
  create: ["New group", "Новая группа"],
  none: ["No groups yet", "Групп пока нет"],
  members: ["Members", "Участники"],
  membersHint: [
    "Addresses, or patterns such as adr:shop:*. A system can also name the group itself.",
    "Адреса или шаблоны вида adr:shop:*. Система может и сама указать эту группу.",
  ],
  size: ["Systems", "Систем"],
  named: ["Only the systems that name it", "Только системы, в которых она указана"],
  consequences: [
    "Routes and buckets that name it will keep only the systems that name it themselves.",
    "В маршрутах и бакетах с этой группой останутся только системы, в которых она указана.",
  ],
});

interface Group {
  name: string;
  description?: string;
  members: string[];
  defined: boolean;
}

function Name({ name, defined }: Group) {
  if (defined) {
    return editLink("/groups", name);
  }
  return can("administrator") ? <a href={href("/groups/new", { name })}>{name}</a> : <>{name}</>;
}

const columns = (): Column<Group>[] => [
  {
    title: common.name,
    field: "name",
    cell: (group) => (
      <Described description={group.description}>
        <Name {...group} />
      </Described>
    ),
  },
  {
    title: t.members,
    field: "members",
    sortable: false,
    cell: ({ members }) =>
      members.length ? <Tags names={members} /> : <span class="muted">{t.named}</span>,
  },
  { title: t.size, field: "size", numeric: true },
];

export const groups: Subject = {
  ...{ path: "/groups", icon: "group", order: 30, needs: "bus", words: t },
  kind: {
    ...{ name: "groups", api: "groups", identity: ["name"], fresh: {}, passing: ["size"] },
    fields: () => [
      section(shared.general, [
        text("name", common.name),
        description(),
        list("members", t.members, { hint: t.membersHint, wide: true, suggest: ADDRESSES }),
      ]),
    ],
    consequences: () => t.consequences,
  },
  List: ({ empty }) => (
    <Card flush>
      <ServerList
        label={t.title}
        source="/groups?all=true"
        columns={columns()}
        sort="name"
        rowKey={(group) => group.name}
        empty={empty}
      />
    </Card>
  ),
};
