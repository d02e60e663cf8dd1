// The list of users, with all that each one can reach.
import { useMemo } from "preact/hooks";
import { useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { session } from "../../lib/session";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Badge, Card, type Column, Loaded, LocalList, Page } from "../../ui";
import { NewButton, SELDOM, tagsCell, userHref } from "./parts";
import { permissionHref } from "./permission";
import { userWords } from "./user";
import { titles } from "./words";

const t = words({
  about: [
    "People and programs that log in. Tags open the console, and rights open a virtual host.",
    "Люди и программы, которые входят в брокер. Теги дают доступ к консоли, а права — к очередям.",
  ],
  filter: ["Name, tag, host or system", "Имя, тег, хост или система"],
  hosts: ["Has rights in", "Есть права в"],
  systems: ["Acts as the system", "Работает как система"],
  you: ["you", "это вы"],
  idle: ["No access", "Нет доступа"],
});

const MOST_LINKS = 4;

interface User {
  name: string;
  tags: string[];
}

interface Row extends User {
  vhosts: string[];
  systems: string[];
}

function Links({ names, to }: { names: string[]; to: (name: string) => string }) {
  return (
    <div class="row">
      {names.slice(0, MOST_LINKS).map((name) => (
        <a key={name} class="roomy" href={to(name)}>
          {name}
        </a>
      ))}
      {names.length > MOST_LINKS && <span class="muted">+{names.length - MOST_LINKS}</span>}
    </div>
  );
}

const columns = (isComplete: boolean): Column<Row>[] => [
  {
    title: common.name,
    field: "name",
    cell: ({ name, tags, vhosts, systems }) => (
      <div class="row">
        <a href={userHref(name)}>{name}</a>
        {name === session.value.user?.name && <span class="muted small">{t.you}</span>}
        {isComplete && tags.length + vhosts.length + systems.length === 0 && (
          <Badge tone="warn">{t.idle}</Badge>
        )}
      </div>
    ),
  },
  { title: titles.tags, field: "tags", cell: tagsCell },
  {
    title: t.hosts,
    field: "vhosts",
    cell: ({ name, vhosts }) =>
      vhosts.length > 0 && <Links names={vhosts} to={(vhost) => permissionHref(vhost, name)} />,
  },
  {
    title: t.systems,
    field: "systems",
    cell: ({ systems }) =>
      systems.length > 0 && <Links names={systems} to={(one) => href(path`/systems/${one}`)} />,
  },
];

/** For each user, that field of the rows of a list that name it. */
function useByUser(list: string, field: string): Map<string, string[]> | undefined {
  const { data } = useApi<Record<string, string>[]>(`${list}?columns=user,${field}`, SELDOM);
  return useMemo(() => {
    const found = new Map<string, string[]>();
    for (const { user = "", [field]: value = "" } of data ?? []) {
      found.set(user, [...(found.get(user) ?? []), value]);
    }
    return data && found;
  }, [data, field]);
}

export function Users() {
  const users = useApi<User[]>("/users?columns=name,tags", SELDOM);
  const vhosts = useByUser("/permissions", "vhost");
  const systems = useByUser("/systems", "address");
  const rowOf = (user: User): Row => ({
    ...user,
    vhosts: vhosts?.get(user.name) ?? [],
    systems: systems?.get(user.name) ?? [],
  });
  return (
    <Page
      title={titles.users}
      description={t.about}
      actions={<NewButton to={href("/new/user")}>{userWords.fresh}</NewButton>}
    >
      <Card flush>
        <Loaded of={users}>
          {(all) => (
            <LocalList
              label={titles.users}
              columns={columns(Boolean(vhosts && systems))}
              rows={all.map(rowOf)}
              rowKey={(row) => row.name}
              text={(row) => [row.name, ...row.tags, ...row.vhosts, ...row.systems].join("\n")}
              filter={t.filter}
              sort="name"
              csv="users"
              empty={null}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
