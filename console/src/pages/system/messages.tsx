// A system's messages: how many wait where, how they reach it, and its connectors.
import { formatCount, formatDuration } from "../../lib/format";
import { wordFor, words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { can } from "../../lib/session";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import {
  Ago,
  Badge,
  Button,
  Card,
  type Column,
  Facts,
  type Figure,
  Figures,
  Table,
  type Tone,
} from "../../ui";
import type { Adapter, Connector } from "../adapters/adapter";
import { backlogNames } from "../overview/problems";
import { health } from "../overview/words";
import { isCalled, type System } from "./system";

const t = words({
  messages: ["Messages", "Сообщения"],
  outdated: [
    "The adapter’s figures are those of its last report.",
    "Числа по адаптеру взяты из его последнего отчёта.",
  ],
  ready: ["Waiting at the hub", "Ждут на хабе"],
  inFlight: ["On their way", "В пути"],
  received: ["Messages to it", "Входящие"],
  sent: ["Messages from it", "Исходящие"],
  queue: ["Its queue", "Очередь"],
  delivery: ["Delivery", "Доставка"],
  way: ["How", "Способ"],
  pull: ["It takes its messages from the hub", "Сама забирает сообщения с хаба"],
  push: ["The hub delivers to it", "Сообщения доставляет хаб"],
  adapter: ["Through its adapter", "Через адаптер"],
  address: ["Address", "Адрес"],
  user: ["User", "Пользователь"],
  last: ["Last delivery", "Последняя доставка"],
  responseTime: ["Answers in", "Время ответа"],
  probe: ["Next attempt", "Следующая попытка"],
  connectors: ["Connectors", "Коннекторы"],
  connector: ["Connector", "Коннектор"],
  role: ["Role", "Роль"],
  source: ["Source", "Источник"],
  recipient: ["Recipient", "Получатель"],
  success: ["Last success", "Последний успех"],
});

const connectorStates = words({
  starting: ["Starting", "Запускается"],
  ok: ["Working", "В порядке"],
  waiting: ["Waiting", "Ожидает"],
  failing: ["Failing", "Сбой"],
  unknown: ["Not known", "Нет данных"],
});

const CONNECTOR_TONES: Partial<Record<string, Tone>> = { ok: "ok", failing: "bad" };

export function Messages({ system, adapter }: { system: System; adapter?: Adapter }) {
  const { address, messages_parked: parked, messages_delayed: delayed } = system;
  const queue = path`/queues/${"/"}/${address}`;
  const items: Figure[] = [
    { label: t.ready, value: formatCount(system.messages_ready) },
    { label: t.inFlight, value: formatCount(system.messages_unacknowledged) },
    { label: health.retrying, value: formatCount(delayed), tone: delayed ? "warn" : undefined },
    { label: health.parked, value: formatCount(parked), tone: parked ? "bad" : undefined },
    ...(adapter?.last_seen ? (["to_system", "to_hub"] as const) : []).map((name) => ({
      label: backlogNames[name],
      value: formatCount(adapter?.backlog[name] ?? 0),
    })),
  ];
  const parkedHref = can("management")
    ? href(queue, { tab: "parked" })
    : href("/journeys", { recipient: address, state: "parked" });
  return (
    <Card
      title={t.messages}
      description={adapter?.link.state === "down" && t.outdated}
      actions={
        <>
          {parked > 0 && (
            <Button small icon="parked" href={parkedHref}>
              {health.parked}: {formatCount(parked)}
            </Button>
          )}
          <Button small icon="journey" href={href("/journeys", { recipient: address })}>
            {t.received}
          </Button>
          <Button small icon="send" href={href("/journeys", { source: address })}>
            {t.sent}
          </Button>
          {can("management") && (
            <Button small icon="queue" href={href(queue)}>
              {t.queue}
            </Button>
          )}
        </>
      }
    >
      <Figures items={items} />
    </Card>
  );
}

export function Delivery({ system }: { system: System }) {
  const { last_delivery, response_time, next_probe } = system.delivery ?? {};
  return (
    <Card title={t.delivery}>
      <Facts
        items={[
          [t.way, isCalled(system) ? t.push : system.link ? t.adapter : t.pull],
          [t.address, (system.endpoint ?? system.publication)?.url],
          [t.user, system.user],
          [t.last, !!last_delivery && <Ago at={last_delivery} />],
          [t.responseTime, !!response_time && formatDuration(response_time)],
          [t.probe, !!next_probe && <Ago at={next_probe} />],
        ]}
      />
    </Card>
  );
}

export function Connectors({ connectors }: { connectors: Connector[] }) {
  const columns: Column<Connector>[] = [
    {
      title: t.connector,
      cell: ({ name, kind }) => (name && name !== kind ? `${name} (${kind})` : kind),
    },
    { title: t.role, cell: ({ role }) => t[role] },
    {
      title: common.state,
      cell: ({ state, cause }) => (
        <>
          <Badge tone={CONNECTOR_TONES[state] ?? "neutral"}>
            {wordFor(connectorStates, state)}
          </Badge>
          {cause && <div class="muted small">{cause}</div>}
        </>
      ),
    },
    {
      title: t.success,
      cell: ({ last_success }) => (last_success ? <Ago at={last_success} /> : null),
    },
  ];
  return connectors.length > 0 ? (
    <Card title={t.connectors} flush>
      <Table
        label={t.connectors}
        columns={columns}
        rows={connectors}
        rowKey={({ role, name }) => role + name}
      />
    </Card>
  ) : null;
}
