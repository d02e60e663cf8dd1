// How the broker's pages name a virtual host, an exchange and a queue, and link to them.
import type { ComponentChildren } from "preact";
import { words } from "../../lib/i18n";
import { href, useQuery } from "../../lib/router";
import { can, isClustered, session } from "../../lib/session";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Card, type Column, Empty, Picker, SelectField, type ValueProps } from "../../ui";

export const nouns = words({
  exchange: ["Exchange", "Обменник"],
  exchanges: ["Exchanges", "Обменники"],
  queue: ["Queue", "Очередь"],
  key: ["Routing key", "Ключ маршрутизации"],
  headers: ["Headers", "Заголовки"],
  addHeader: ["Add a header", "Добавить заголовок"],
  arguments: ["Arguments", "Аргументы"],
  addArgument: ["Add an argument", "Добавить аргумент"],
  node: ["Node", "Узел"],
  cluster: ["Cluster", "Кластер"],
  journal: ["Journal", "Журнал"],
  user: ["User", "Пользователь"],
  publish: ["Publish", "Публикация"],
  everyVhost: ["All virtual hosts", "Все виртуальные хосты"],
  noVhost: [
    "You have access to no virtual host",
    "У вас нет доступа ни к одному виртуальному хосту",
  ],
  tail: ["Live tail", "Живая лента"],
});

/** The default exchange has no name, so paths call it this. */
export const DEFAULT_EXCHANGE = "amq.default";
export const BUS_EXCHANGE = "bus";

export type DestinationType = "queue" | "exchange";

export const exchangePath = (vhost: string, name: string) =>
  path`/exchanges/${vhost}/${name || DEFAULT_EXCHANGE}`;

/** The same path leads to it in the console and in the API. */
export const destinationPath = (vhost: string, type: DestinationType, name: string) =>
  type === "queue" ? path`/queues/${vhost}/${name}` : exchangePath(vhost, name);

export function QueueLink({ vhost, name }: { vhost: string; name: string }) {
  return <a href={href(destinationPath(vhost, "queue", name))}>{name}</a>;
}

export const nodeHref = (name: string) => href("/node", { name });

export function NodeLink({ name }: { name: string }) {
  return can("monitoring") ? <a href={nodeHref(name)}>{name}</a> : <>{name}</>;
}

/** Nothing, on a single node. */
export function nodeColumn<Row>(): Column<Row>[] {
  return isClustered() ? [{ title: nouns.node, field: "node" }] : [];
}

const vhosts = () => session.value.user?.vhosts ?? [];

export const hasManyVhosts = () => vhosts().length > 1;

/** The virtual host that the link names, or else the likeliest. */
export function useVhost(): string {
  const [query] = useQuery();
  return query.vhost ?? (vhosts().includes("/") ? "/" : (vhosts()[0] ?? "/"));
}

/** For what could only fail for a user with no virtual host. */
export function InVhost({ children }: { children: ComponentChildren }) {
  return vhosts().length > 0 ? (
    <>{children}</>
  ) : (
    <Card>
      <Empty icon="lock" title={nouns.noVhost} />
    </Card>
  );
}

/** Nothing, where there is no choice. */
export function VhostField(props: { value: string; onChange: (vhost: string) => void }) {
  return hasManyVhosts() ? (
    <SelectField label={common.vhost} options={vhosts()} {...props} />
  ) : null;
}

/** For a list's toolbar. It sets the query's `vhost`. */
export function VhostFilter() {
  const [{ vhost = "" }, setQuery] = useQuery();
  return hasManyVhosts() ? (
    <SelectField
      label={common.vhost}
      hideLabel
      options={[{ value: "", label: nouns.everyVhost }, ...vhosts()]}
      value={vhost}
      onChange={(chosen) => setQuery({ vhost: chosen, page: null })}
    />
  ) : null;
}

export function vhostColumn<Row>(field = "vhost"): Column<Row>[] {
  return hasManyVhosts() ? [{ title: common.vhost, field }] : [];
}

interface DestinationProps extends Omit<ValueProps<string>, "label"> {
  vhost: string;
  type: DestinationType;
  label?: string;
  onPick?: (name: string) => void;
}

export function DestinationPicker({ vhost, type, label, ...rest }: DestinationProps) {
  return (
    <Picker
      label={label ?? nouns[type]}
      source={type === "queue" ? path`/queues/${vhost}` : path`/exchanges/${vhost}`}
      options={type === "exchange" ? [DEFAULT_EXCHANGE] : []}
      {...rest}
    />
  );
}
