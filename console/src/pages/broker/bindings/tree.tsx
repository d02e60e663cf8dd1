// The drawing of a map: an exchange, its keys, and what each key leads to, and so on from there.
// It is nested lists with CSS for wires, so it reads aloud, and folds into an outline on a phone.
// Each list shows its first few and grows on request, however many bindings there are.
import "./tree.css";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { classes } from "../../../lib/classes";
import { useApi } from "../../../lib/hooks";
import { counted, words } from "../../../lib/i18n";
import { href } from "../../../lib/router";
import { common } from "../../../lib/words";
import { Button, Icon } from "../../../ui";
import type { Exchange } from "../exchanges/exchange";
import { DEFAULT_EXCHANGE, destinationPath, exchangePath, nouns } from "../names";
import { type Binding, BINDINGS_POLL_MS, type Branch, branchesOf, destinationId } from "./binding";
import { conditionOf, UnbindButton } from "./changes";

const t = words({
  moreKeys: counted(["# more key", "# more keys"], ["ещё # ключ", "ещё # ключа", "ещё # ключей"]),
  more: counted(["# more", "# more"], ["ещё #", "ещё #", "ещё #"]),
  noKey: ["empty key", "пустой ключ"],
  otherwise: ["if nothing matches", "если ничего не подошло"],
  noBindings: ["no bindings", "нет привязок"],
  noMatch: ["nothing matches the filter", "под фильтр ничего не подходит"],
  byName: ["every queue, by its name", "любая очередь по её имени"],
  loop: ["back to", "обратно в"],
  follow: ["Bindings of", "Привязки обменника"],
  taken: ["The message goes this way:", "Сообщение пойдёт сюда:"],
});

const FIRST_KEYS = 12;
const FIRST_DESTINATIONS = 5;
const GROWTH = 50;

interface Position {
  vhost: string;
  /** The steps of the key that is being tried, if any. */
  steps: Binding[];
  /** The exchanges that lead here, from the first on. */
  trail: string[];
}

interface FanProps<Item> {
  items: Item[];
  first: number;
  more: (count: number) => string;
  children: (item: Item) => ComponentChildren;
}

function Fan<Item>({ items, first, more, children }: FanProps<Item>) {
  const [limit, setLimit] = useState(first);
  // A button in place of a single item would save no room.
  const shown = items.length > limit + 1 ? items.slice(0, limit) : items;
  return (
    <ul class="map-fan">
      {shown.map(children)}
      {shown.length < items.length && (
        <li>
          <button type="button" class="map-node map-more" onClick={() => setLimit(limit + GROWTH)}>
            {more(items.length - shown.length)}
          </button>
        </li>
      )}
    </ul>
  );
}

function Remark({ children }: { children: string }) {
  return (
    <ul class="map-fan">
      <li>
        <span class="map-node map-remark">{children}</span>
      </li>
    </ul>
  );
}

function Destination({ binding, lit, ...position }: Position & { binding: Binding; lit: boolean }) {
  const { vhost, steps, trail } = position;
  const { destination: name, destination_type: type } = binding;
  const loops = type === "exchange" && trail.includes(name);
  const leadsOn = type === "exchange" && !loops;
  // A message passes an exchange once, so of several ways into one only the first opens.
  const entry = steps.find((step) => destinationId(step) === destinationId(binding));
  const isEntry =
    lit && entry?.source === binding.source && conditionOf(entry) === conditionOf(binding);
  const [choice, setChoice] = useState<{ open: boolean; isEntry: boolean }>();
  const open = leadsOn && (choice?.isEntry === isEntry ? choice.open : isEntry);
  return (
    <li class={classes(lit && "lit")}>
      <span class={`map-node map-${type}`}>
        <Icon name={type} />
        <span class="visually-hidden">{nouns[type]}</span>
        {loops && <span class="muted nowrap">{t.loop}</span>}
        <a href={href(destinationPath(vhost, type, name))}>{name}</a>
        {binding.properties_key !== undefined && <UnbindButton {...{ vhost, binding }} />}
        {leadsOn && (
          <Button
            kind="quiet"
            small
            icon={open ? "chevronLeft" : "chevronRight"}
            label={`${t.follow} ${name}`}
            expanded={open}
            onClick={() => setChoice({ open: !open, isEntry })}
          />
        )}
      </span>
      {open && <Onward {...position} name={name} steps={lit ? steps : []} />}
    </li>
  );
}

function Key({ branch, ...position }: Position & { branch: Branch }) {
  const { sample, lit, bindings } = branch;
  const condition = conditionOf(sample);
  return (
    <li class={classes(lit && "lit")}>
      <span class="map-key">
        {lit && <span class="visually-hidden">{t.taken}</span>}
        <span class={classes("map-node", condition ? "mono" : "map-remark")}>
          {sample.via === "alternate" ? t.otherwise : condition || t.noKey}
        </span>
      </span>
      <Fan items={bindings} first={FIRST_DESTINATIONS} more={t.more}>
        {(binding) => (
          <Destination key={destinationId(binding)} {...position} {...{ binding, lit }} />
        )}
      </Fan>
    </li>
  );
}

interface KeysProps extends Position {
  name: string;
  bindings: Binding[];
  filter?: string;
}

function Keys({ name, bindings, filter = "", ...position }: KeysProps) {
  const { steps, trail } = position;
  const branches = useMemo(() => {
    const own = steps.filter((step) => step.source === name);
    return branchesOf(bindings, own, filter);
  }, [bindings, steps, name, filter]);
  if (branches.length === 0) {
    return <Remark>{name === "" ? t.byName : filter ? t.noMatch : t.noBindings}</Remark>;
  }
  return (
    <Fan items={branches} first={FIRST_KEYS} more={t.moreKeys}>
      {(branch) => <Key key={branch.id} {...position} branch={branch} trail={[...trail, name]} />}
    </Fan>
  );
}

const NONE: Binding[] = [];

/** The default exchange has one for every queue, which would say nothing, so none is loaded. */
export function useBindings(vhost: string, name: string) {
  const url = name ? `${exchangePath(vhost, name)}/bindings/source` : null;
  const resource = useApi<Binding[]>(url, { every: BINDINGS_POLL_MS });
  return name ? resource : { ...resource, data: NONE };
}

function Onward(props: Position & { name: string }) {
  const { data, error } = useBindings(props.vhost, props.name);
  return data ? (
    <Keys {...props} bindings={data} />
  ) : (
    <Remark>{error?.message ?? common.loading}</Remark>
  );
}

interface TreeProps {
  exchange: Exchange;
  bindings: Binding[];
  /** Undefined while no key is being tried. */
  steps: Binding[] | undefined;
  filter: string;
}

export function Tree({ exchange, bindings, steps, filter }: TreeProps) {
  const { vhost, name } = exchange;
  const alternate = exchange.arguments["alternate-exchange"];
  const all = useMemo((): Binding[] => {
    if (typeof alternate !== "string") {
      return bindings;
    }
    const ends = { source: name, destination: alternate, destination_type: "exchange" } as const;
    return [...bindings, { ...ends, via: "alternate", routing_key: "", arguments: {} }];
  }, [bindings, name, alternate]);
  return (
    <div class={classes("map", steps && "trying")}>
      <div class={classes("map-root", Boolean(steps?.length) && "lit")}>
        <span class="map-node map-exchange">
          <Icon name="exchange" />
          <a href={href(exchangePath(vhost, name))}>{name || DEFAULT_EXCHANGE}</a>
        </span>
        <Keys {...{ vhost, name, filter }} bindings={all} steps={steps ?? NONE} trail={[]} />
      </div>
    </div>
  );
}
