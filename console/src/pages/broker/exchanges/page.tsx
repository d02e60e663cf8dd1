// One exchange: its traffic, its settings, where it leads and what leads to it.
import { api } from "../../../lib/api";
import { formatCount, formatRate } from "../../../lib/format";
import { POLL_MS, useApi } from "../../../lib/hooks";
import { plural, wordFor, words } from "../../../lib/i18n";
import { href, navigate } from "../../../lib/router";
import { can } from "../../../lib/session";
import { path, withQuery } from "../../../lib/url";
import { common } from "../../../lib/words";
import { Button, Card, confirm, Facts, Loaded, Page, rates } from "../../../ui";
import { Tag, TimeChart } from "../../../ui";
import { usePeriod } from "../../../ui/period";
import { Incoming } from "../bindings/incoming";
import { BindingMap } from "../bindings/map";
import { exchangePath, hasManyVhosts, nouns } from "../names";
import { describeTable } from "../table_field";
import { BUS_TYPE, type Exchange, features, isBindable, isBuiltIn, typeMeanings } from "./exchange";

const t = words({
  traffic: ["Traffic", "Трафик"],
  details: ["Details", "Сведения"],
  publish: ["Publish", "Опубликовать"],
  unrouted: ["Matched no queue", "Не попало в очереди"],
  deleteTitle: ["Delete the exchange?", "Удалить обменник?"],
  deleteText: [
    (name: string, bindings: number) =>
      `Publishing to “${name}” will fail.` +
      (bindings ? plural(bindings, " Its binding goes too.", " Its # bindings go too.") : ""),
    (name: string, bindings: number) =>
      `Публиковать в «${name}» станет нельзя.` +
      (bindings ? ` Его привязки (${formatCount(bindings)}) тоже будут удалены.` : ""),
  ],
  deleted: ["The exchange is deleted", "Обменник удалён"],
});

function askToDelete({ vhost, name, binding_count }: Exchange): void {
  confirm({
    title: t.deleteTitle,
    text: t.deleteText(name, binding_count),
    action: common.delete,
    danger: true,
    done: t.deleted,
    run: async () => {
      await api.delete(exchangePath(vhost, name));
      navigate(href("/exchanges"));
    },
  });
}

function Actions({ exchange, name }: { exchange: Exchange; name: string }) {
  const query = { vhost: exchange.vhost, exchange: name };
  return (
    <>
      {!exchange.internal && (
        <>
          <Button icon="send" href={href("/publish", query)}>
            {t.publish}
          </Button>
          <Button icon="pulse" href={href("/tail", query)}>
            {nouns.tail}
          </Button>
        </>
      )}
      {!isBuiltIn(exchange) && (
        <Button icon="trash" onClick={() => askToDelete(exchange)}>
          {common.delete}
        </Button>
      )}
    </>
  );
}

function Details({ exchange }: { exchange: Exchange }) {
  const { vhost, policy, message_stats: stats } = exchange;
  const { "alternate-exchange": alternate, ...others } = exchange.arguments;
  const traits = [
    exchange.durable ? features.durable : features.transient,
    exchange.auto_delete && features.autoDelete,
    exchange.internal && features.internal,
  ];
  const policyLink = policy && <a href={href(path`/policies/${vhost}/${policy}`)}>{policy}</a>;
  return (
    <Card title={t.details}>
      <Facts
        items={[
          [common.vhost, hasManyVhosts() && vhost],
          [features.published, formatCount(stats?.publish_in ?? 0)],
          [t.unrouted, formatCount(stats ? stats.publish_in - stats.publish_out : 0)],
          [features.policy, can("policymaker") ? policyLink : policy],
          [
            features.alternate,
            typeof alternate === "string" && (
              <a href={href(exchangePath(vhost, alternate))}>{alternate}</a>
            ),
          ],
          [nouns.arguments, describeTable(others)],
        ]}
      />
      <div class="row">{traits.map((trait) => trait && <Tag key={trait}>{trait}</Tag>)}</div>
    </Card>
  );
}

export function ExchangePage({ vhost, name }: { vhost: string; name: string }) {
  const period = usePeriod();
  const resource = useApi<Exchange>(withQuery(exchangePath(vhost, name), period.query), {
    every: POLL_MS,
  });
  const { data } = resource;
  return (
    <Page
      title={name}
      crumbs={[{ label: nouns.exchanges, href: href("/exchanges") }]}
      badge={data && <Tag>{data.type}</Tag>}
      description={data && wordFor(typeMeanings, data.name ? data.type : "default")}
      actions={data && <Actions exchange={data} name={name} />}
    >
      <Loaded of={resource}>
        {(exchange) => (
          <>
            <div class="exchange-top">
              <Card title={t.traffic} actions={period.choice}>
                <TimeChart
                  label={t.traffic}
                  format={formatRate}
                  series={[
                    {
                      label: features.published,
                      points: rates(exchange.message_stats?.publish_in_details),
                    },
                    {
                      label: features.routed,
                      points: rates(exchange.message_stats?.publish_out_details),
                    },
                  ]}
                />
              </Card>
              <Details exchange={exchange} />
            </div>
            {exchange.type !== BUS_TYPE && <BindingMap exchange={exchange} />}
            {isBindable(exchange) && <Incoming vhost={vhost} name={name} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
