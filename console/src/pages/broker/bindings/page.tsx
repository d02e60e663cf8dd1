// The map of any exchange's bindings. It starts with the exchange that has the most.
import { useState } from "preact/hooks";
import type { Paged } from "../../../lib/api";
import { useApi } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { href, navigate, useQuery } from "../../../lib/router";
import { path, withQuery } from "../../../lib/url";
import { Button, Card, Empty, Form, Loaded, Notice, Page, Tabs } from "../../../ui";
import { BUS_TYPE, type Exchange, features, isBindable, typeMeanings } from "../exchanges/exchange";
import { DestinationPicker, exchangePath, InVhost, useVhost, VhostField } from "../names";
import { BINDINGS_POLL_MS } from "./binding";
import { BindButton } from "./changes";
import { BindingMap } from "./map";

const t = words({
  about: [
    "Which keys lead from an exchange to which queues. Trying a key publishes nothing.",
    "Какие ключи ведут из обменника в какие очереди. Проверка ключа ничего не публикует.",
  ],
  busiest: ["Exchanges with the most bindings", "Обменники с наибольшим числом привязок"],
  show: ["Show", "Показать"],
  none: ["No exchange has a binding", "Ни у одного обменника нет привязок"],
  noneText: [
    "Messages on the bus need none: routes choose their recipients.",
    "Сообщениям шины они не нужны: получателей выбирают маршруты.",
  ],
});

const BUSIEST = {
  page: 1,
  page_size: 8,
  sort: "binding_count",
  sort_reverse: true,
  columns: "name,type,binding_count",
};

const mapOf = (vhost: string, exchange?: string) => href("/bindings", { vhost, exchange });

function Chosen({ vhost, name }: { vhost: string; name: string }) {
  return (
    <Loaded of={useApi<Exchange>(exchangePath(vhost, name))}>
      {(exchange) =>
        exchange.type === BUS_TYPE ? (
          <Notice tone="info">{typeMeanings[BUS_TYPE]}</Notice>
        ) : (
          <BindingMap exchange={exchange} />
        )
      }
    </Loaded>
  );
}

function Chooser({ vhost }: { vhost: string }) {
  const [typed, setTyped] = useState("");
  const show = (name: string) => {
    setTyped("");
    navigate(mapOf(vhost, name));
  };
  return (
    <Form onSubmit={() => show(typed)} class="chooser">
      <VhostField value={vhost} onChange={(other) => navigate(mapOf(other))} />
      <DestinationPicker
        vhost={vhost}
        type="exchange"
        required
        value={typed}
        onChange={setTyped}
        onPick={show}
      />
      <Button submit>{t.show}</Button>
    </Form>
  );
}

function Maps() {
  const vhost = useVhost();
  const [query] = useQuery();
  const busiest = useApi<Paged<Exchange>>(withQuery(path`/exchanges/${vhost}`, BUSIEST), {
    every: BINDINGS_POLL_MS,
  });
  return (
    <>
      <Chooser vhost={vhost} />
      <Loaded of={busiest}>
        {({ items }) => {
          const bound = items.filter((each) => isBindable(each) && each.binding_count > 0);
          const current = query.exchange ?? bound[0]?.name;
          const tabs = bound.map(({ name, binding_count: count }) => ({
            id: name,
            label: name,
            count,
            href: mapOf(vhost, name),
          }));
          return current === undefined ? (
            <Card>
              <Empty icon="link" title={t.none} action={<BindButton vhost={vhost} />}>
                {t.noneText}
              </Empty>
            </Card>
          ) : (
            <>
              {tabs.length > 0 && <Tabs label={t.busiest} tabs={tabs} current={current} />}
              <Chosen key={exchangePath(vhost, current)} vhost={vhost} name={current} />
            </>
          );
        }}
      </Loaded>
    </>
  );
}

export function Bindings() {
  return (
    <Page title={features.bindings} description={t.about}>
      <InVhost>
        <Maps />
      </InVhost>
    </Page>
  );
}
