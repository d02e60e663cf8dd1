// The pages that every kind of definition has: its list, and its editor for a new or an old one.
import "./definitions.css";
import type { ComponentChildren, ComponentType } from "preact";
import { Editor, type Kind } from "../../editor";
import { type Area, route } from "../../lib/area";
import { formatCount } from "../../lib/format";
import { href, useQuery } from "../../lib/router";
import { can, type Need } from "../../lib/session";
import { path } from "../../lib/url";
import { Button, type Column, Empty, type IconName, Page, Tag } from "../../ui";
import { shared } from "./words";

export interface Subject {
  path: string;
  icon: IconName;
  /** Its place in the navigation, by default among the bus's pages. */
  section?: "admin";
  order: number;
  /** To look. Changing is always an administrator's. */
  needs: Need;
  kind: Kind;
  words: Readonly<Record<"title" | "about" | "create" | "none", string>>;
  List: ComponentType<{ empty: ComponentChildren }>;
  /** One of them has a page besides its editor, which another area draws. */
  hasOwnPage?: boolean;
  /** Further buttons of the list. */
  listActions?: () => ComponentChildren;
  /** Further buttons of the editor. */
  actions?: (name: string) => ComponentChildren;
}

export const editHref = (list: string, name: string) => href(list + path`/${name}/edit`);

export const editLink = (list: string, name: string) => <a href={editHref(list, name)}>{name}</a>;

const MOST_TAGS = 6;

export function Tags({ names }: { names: string[] }) {
  return (
    <div class="row tags">
      {names.slice(0, MOST_TAGS).map((name) => (
        <Tag key={name}>{name}</Tag>
      ))}
      {names.length > MOST_TAGS && <span class="muted small">+{names.length - MOST_TAGS}</span>}
    </div>
  );
}

/** A row's name, with its description below. */
export function Described(props: { description?: string; children: ComponentChildren }) {
  return (
    <>
      {props.children}
      {props.description && <p class="described muted small">{props.description}</p>}
    </>
  );
}

export const parkedColumn = (): Column<{ messages_parked: number }> => ({
  title: shared.parked,
  field: "messages_parked",
  numeric: true,
  cell: ({ messages_parked: count }) => (
    <span class={count ? "toned tone-bad" : undefined}>{formatCount(count)}</span>
  ),
});

function ListPage({ path, icon, words, List, listActions }: Subject) {
  const create = can("administrator") && (
    <Button kind="primary" icon="plus" href={href(`${path}/new`)}>
      {words.create}
    </Button>
  );
  return (
    <Page
      title={words.title}
      description={words.about}
      actions={
        <>
          {listActions?.()}
          {create}
        </>
      }
    >
      <List empty={<Empty icon={icon} title={words.none} />} />
    </Page>
  );
}

function EditorPage({ subject, name }: { subject: Subject; name?: string }) {
  const { kind, words } = subject;
  const [query] = useQuery();
  const back = href(subject.path);
  return (
    <Editor
      {...{ kind, back }}
      id={name === undefined ? undefined : [name]}
      start={{ [kind.identity[0] ?? "name"]: query.name ?? "" }}
      title={name ?? words.create}
      crumbs={[{ label: words.title, href: back }]}
      actions={name !== undefined && subject.actions?.(name)}
      readOnly={!can("administrator")}
    />
  );
}

export function areaOf(subject: Subject): Area {
  const { path, needs, icon, section = "bus", order, words } = subject;
  const Edit = ({ name }: { name: string }) => <EditorPage {...{ subject, name }} />;
  return {
    routes: [
      route(path, needs, () => <ListPage {...subject} />),
      route(`${path}/new`, "administrator", () => <EditorPage subject={subject} />),
      route(`${path as "/list"}/:name/edit`, needs, Edit),
      ...(subject.hasOwnPage ? [] : [route(`${path as "/list"}/:name`, needs, Edit)]),
    ],
    navigation: [{ section, path, needs, icon, order, label: () => words.title }],
  };
}
