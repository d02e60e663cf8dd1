// The list of exchanges, each with its last ten minutes of traffic.
import { useState } from "preact/hooks";
import { formatCount, formatRate } from "../../../lib/format";
import { words } from "../../../lib/i18n";
import { href, useQuery } from "../../../lib/router";
import { path, withQuery } from "../../../lib/url";
import { common } from "../../../lib/words";
import { Button, Card, type Column, Empty, Page, rates, ServerList, Sparkline } from "../../../ui";
import { DEFAULT_EXCHANGE, exchangePath, nouns, vhostColumn, VhostFilter } from "../names";
import { declareWords, DeclareDialog } from "./declare";
import { type Exchange, features, isBindable } from "./exchange";

const t = words({
  about: [
    "Publishers send to an exchange, and its bindings decide which queues get the message.",
    "Отправители публикуют в обменник, а его привязки решают, в какие очереди попадёт сообщение.",
  ],
  traffic: ["Last 10 minutes", "За 10 минут"],
  rate: ["Now", "Сейчас"],
  quiet: ["No traffic", "Нет трафика"],
});

const SAMPLES = { msg_rates_age: 600, msg_rates_incr: 15 };

function Traffic({ message_stats: stats }: Exchange) {
  return stats ? (
    <Sparkline points={rates(stats.publish_in_details)} />
  ) : (
    <span class="muted">{t.quiet}</span>
  );
}

const columns = (): Column<Exchange>[] => [
  {
    title: common.name,
    field: "name",
    cell: ({ vhost, name }) => (
      <a href={href(exchangePath(vhost, name))}>{name || DEFAULT_EXCHANGE}</a>
    ),
  },
  ...vhostColumn<Exchange>(),
  { title: common.type, field: "type" },
  { title: t.traffic, cell: Traffic },
  {
    title: t.rate,
    field: "message_stats.publish_in_details.rate",
    numeric: true,
    cell: ({ message_stats: stats }) => stats && formatRate(stats.publish_in_details.rate ?? 0),
  },
  { title: features.published, field: "message_stats.publish_in", numeric: true },
  {
    title: features.bindings,
    field: "binding_count",
    numeric: true,
    cell: (exchange) => isBindable(exchange) && formatCount(exchange.binding_count),
  },
];

export function Exchanges() {
  const [{ vhost }] = useQuery();
  const [declaring, setDeclaring] = useState(false);
  const declare = (
    <Button kind="primary" icon="plus" onClick={() => setDeclaring(true)}>
      {declareWords.title}
    </Button>
  );
  return (
    <Page title={nouns.exchanges} description={t.about} actions={declare}>
      <Card flush>
        <ServerList
          label={nouns.exchanges}
          source={withQuery(vhost ? path`/exchanges/${vhost}` : "/exchanges", SAMPLES)}
          toolbar={<VhostFilter />}
          columns={columns()}
          fields={["vhost", "message_stats.publish_in_details"]}
          sort="-message_stats.publish_in"
          rowKey={({ vhost, name }) => exchangePath(vhost, name)}
          empty={<Empty icon="exchange" title={nouns.noVhost} />}
        />
      </Card>
      {declaring && <DeclareDialog onClose={() => setDeclaring(false)} />}
    </Page>
  );
}
