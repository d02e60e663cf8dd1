// The list of systems, each with its state and its backlog.
import { wordFor, words } from "../../../lib/i18n";
import { href } from "../../../lib/router";
import { can } from "../../../lib/session";
import { path } from "../../../lib/url";
import { common } from "../../../lib/words";
import { Badge, Button, Card, type Column, ServerList, type Tone } from "../../../ui";
import { Described, editHref, parkedColumn, type Subject, Tags } from "../subject";
import { shared } from "../words";
import { kind, t as fields } from "./kind";

const t = words({
  title: ["Systems", "Системы"],
  about: [
    "The shops and central systems that send and get messages.",
    "Магазины и центральные системы, которые отправляют и получают сообщения.",
  ],
  create: ["New system", "Новая система"],
  none: ["No systems yet", "Систем пока нет"],
  filter: ["Address, group or description", "Адрес, группа или описание"],
  retrying: ["Retrying", "На повторе"],
  health: ["How it is doing", "Состояние системы"],
});

const states = words({
  pull: ["Takes them itself", "Забирает сама"],
  push: ["Called by the bus", "Вызывается шиной"],
  adapter: ["Adapter online", "Адаптер на связи"],
  paused: ["Paused", "Приостановлена"],
  unreachable: ["Unreachable", "Недоступна"],
});

const tones: Partial<Record<string, Tone>> = {
  push: "ok",
  adapter: "ok",
  paused: "warn",
  unreachable: "bad",
};

interface System {
  address: string;
  description: string;
  state: string;
  member_of: string[];
  messages_parked: number;
}

const systemHref = (address: string) => href(path`/systems/${address}`);

const columns = (): Column<System>[] => [
  {
    title: fields.address,
    field: "address",
    cell: ({ address, description }) => (
      <Described description={description}>
        <a href={systemHref(address)}>{address}</a>
      </Described>
    ),
  },
  {
    title: common.state,
    field: "state",
    cell: ({ state }) => <Badge tone={tones[state] ?? "neutral"}>{wordFor(states, state)}</Badge>,
  },
  {
    title: fields.groups,
    field: "member_of",
    sortable: false,
    minor: true,
    cell: (system) => <Tags names={system.member_of} />,
  },
  { title: shared.waiting, field: "messages_ready", numeric: true },
  { title: t.retrying, field: "messages_delayed", numeric: true, minor: true },
  parkedColumn(),
  {
    title: shared.actions,
    controls: true,
    cell: ({ address }) =>
      can("administrator") && (
        <Button
          small
          kind="quiet"
          icon="edit"
          label={`${common.edit}: ${address}`}
          href={editHref("/systems", address)}
        />
      ),
  },
];

export const systems: Subject = {
  ...{ path: "/systems", icon: "system", order: 10, needs: "bus", hasOwnPage: true },
  kind,
  words: t,
  actions: (address) => (
    <Button icon="pulse" href={systemHref(address)}>
      {t.health}
    </Button>
  ),
  List: ({ empty }) => (
    <Card flush>
      <ServerList
        label={t.title}
        source="/systems"
        columns={columns()}
        fields={["description"]}
        filter={t.filter}
        sort="address"
        csv="systems"
        rowKey={(system) => system.address}
        empty={empty}
      />
    </Card>
  ),
};
