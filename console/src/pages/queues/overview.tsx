// A queue's length and traffic over time, who reads it, what leads to it, and how it is set up.
import type { ComponentChildren } from "preact";
import { formatCount, formatRate, formatSize } from "../../lib/format";
import { useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { can } from "../../lib/session";
import { path } from "../../lib/url";
import { Card, Empty, Facts, Figures, levels, Loaded, LocalList } from "../../ui";
import { rates, Tag, TimeChart } from "../../ui";
import { NamedValues } from "../../ui/body/properties";
import { type Binding, BINDINGS_POLL_MS } from "../broker/bindings/binding";
import { BindButton } from "../broker/bindings/changes";
import { SourceList } from "../broker/bindings/incoming";
import { consumerColumns, consumerKey } from "../broker/connections/consumers";
import { NodeLink, nouns } from "../broker/names";
import { COUNT_FIELDS, type Queue, queueHref, queuePath, stateNames, terms } from "./queue";

const t = words({
  history: ["Length and traffic", "Длина и трафик"],
  length: ["Messages in the queue", "Сообщений в очереди"],
  traffic: ["Messages a second", "Сообщений в секунду"],
  acknowledged: ["Acknowledged", "Подтверждается"],
  size: ["Size of the backlog", "Объём ожидающих"],
  settings: ["Settings", "Настройки"],
  transient: ["Lost at a restart", "Исчезает при перезапуске"],
  exclusive: ["One connection’s own", "Принадлежит одному подключению"],
  bus: ["Belongs to the bus", "Принадлежит шине"],
  policy: ["Policy", "Политика"],
  operatorPolicy: ["Operator policy", "Политика оператора"],
  byPolicy: ["Set by policies", "Задано политиками"],
  behind: ["Behind an earlier message of their object", "Ждут более раннего сообщения об объекте"],
  unread: ["Nobody reads this queue", "Эту очередь никто не читает"],
  bindings: ["Bindings", "Привязки"],
  unbound: ["No exchange leads here", "Ни один обменник сюда не ведёт"],
  unboundText: [
    "It still gets what is published with its name to the default exchange.",
    "В неё по-прежнему попадает то, что опубликовано с её именем в обменник по умолчанию.",
  ],
});

const PAGE_SIZE = 10;

function Counts({ queue }: { queue: Queue }) {
  const counts = (["waiting", "in-flight", "delayed", "parked"] as const).map((state) => {
    const count = queue[COUNT_FIELDS[state]];
    return {
      label: stateNames[state],
      value: formatCount(count),
      tone: count > 0 && state === "parked" ? ("bad" as const) : undefined,
      href: count > 0 ? queueHref(queue, { tab: state }) : undefined,
    };
  });
  const size = { label: t.size, value: formatSize(queue.message_bytes_ready) };
  return (
    <Card>
      <Figures items={[...counts, size]} />
      {queue.messages_behind > 0 && (
        <p class="muted small">
          {t.behind}: {formatCount(queue.messages_behind)}
        </p>
      )}
    </Card>
  );
}

function Charts({ queue, periods }: { queue: Queue; periods: ComponentChildren }) {
  const { message_stats: stats } = queue;
  const lengths = [
    { label: stateNames.waiting, points: levels(queue.messages_ready_details) },
    { label: stateNames["in-flight"], points: levels(queue.messages_unacknowledged_details) },
  ];
  const traffic = [
    { label: terms.incoming, points: rates(stats?.publish_details) },
    { label: terms.outgoing, points: rates(stats?.deliver_get_details) },
    { label: t.acknowledged, points: rates(stats?.ack_details) },
  ];
  return (
    <Card title={t.history} actions={periods}>
      <div class="columns">
        <div class="stack tight">
          <h3 class="muted small">{t.length}</h3>
          <TimeChart label={t.length} series={lengths} />
        </div>
        <div class="stack tight">
          <h3 class="muted small">{t.traffic}</h3>
          <TimeChart label={t.traffic} series={traffic} format={formatRate} />
        </div>
      </div>
    </Card>
  );
}

function Consumers({ queue }: { queue: Queue }) {
  return (
    <Card title={terms.consumers} flush>
      <LocalList
        label={terms.consumers}
        prefix="consumer_"
        rows={queue.consumer_details}
        columns={consumerColumns().filter(({ field }) => !field?.startsWith("queue."))}
        rowKey={consumerKey}
        pageSize={PAGE_SIZE}
        filter={false}
        empty={<Empty title={t.unread} />}
      />
    </Card>
  );
}

function Bindings({ queue }: { queue: Queue }) {
  const { vhost, name } = queue;
  const all = useApi<Binding[]>(`${queuePath(queue)}/bindings`, { every: BINDINGS_POLL_MS });
  return (
    <Card title={t.bindings} actions={<BindButton vhost={vhost} queue={name} />} flush>
      <Loaded of={all}>
        {(bindings) => (
          <SourceList
            label={t.bindings}
            vhost={vhost}
            bindings={bindings.filter(({ source }) => source !== "")}
            empty={
              <Empty icon="link" title={t.unbound}>
                {t.unboundText}
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}

function Settings({ queue }: { queue: Queue }) {
  const { vhost, policy, node, journal } = queue;
  const traits = [
    queue.serves_bus && t.bus,
    queue.durable ? terms.durable : t.transient,
    queue.auto_delete && terms.autoDelete,
    queue.exclusive && t.exclusive,
  ];
  const tables = [
    { title: nouns.arguments, values: queue.arguments },
    { title: t.byPolicy, values: queue.effective_policy_definition },
  ].filter(({ values }) => Object.keys(values).length > 0);
  const policyLink = policy && <a href={href(path`/policies/${vhost}/${policy}`)}>{policy}</a>;
  return (
    <Card title={t.settings}>
      <div class="row">{traits.map((trait) => trait && <Tag key={trait}>{trait}</Tag>)}</div>
      {(policy ?? queue.operator_policy ?? journal) !== undefined && (
        <Facts
          items={[
            [nouns.node, journal !== undefined && node && <NodeLink name={node} />],
            [nouns.journal, journal],
            [t.policy, can("policymaker") ? policyLink : policy],
            [t.operatorPolicy, queue.operator_policy],
          ]}
        />
      )}
      {tables.map(({ title, values }) => (
        <div key={title} class="stack tight">
          <h3>{title}</h3>
          <NamedValues values={values} />
        </div>
      ))}
    </Card>
  );
}

export function Overview({ queue, periods }: { queue: Queue; periods: ComponentChildren }) {
  return (
    <>
      <Counts queue={queue} />
      <Charts queue={queue} periods={periods} />
      <Consumers queue={queue} />
      <div class="columns">
        {!queue.serves_bus && <Bindings queue={queue} />}
        <Settings queue={queue} />
      </div>
    </>
  );
}
