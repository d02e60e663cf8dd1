// An exchange's bindings as a map, under a box that asks the broker where a key would go.
import { useEffect, useState } from "preact/hooks";
import { type ApiError, call, toApiError } from "../../../lib/api";
import { formatCount, formatList } from "../../../lib/format";
import { useDebounced } from "../../../lib/hooks";
import { plural, words } from "../../../lib/i18n";
import { useQuery } from "../../../lib/router";
import { Button, Card, Form, Loaded, Notice, type Pairs, SearchBox, TextField } from "../../../ui";
import { type Exchange, features, isBindable, routingType } from "../exchanges/exchange";
import { exchangePath } from "../names";
import { TableField, tableOf } from "../table_field";
import type { Way } from "./binding";
import { BindButton } from "./changes";
import { Tree, useBindings } from "./tree";

const t = words({
  question: ["Where would this key go?", "Куда попадёт этот ключ?"],
  ask: ["Show the way", "Показать путь"],
  clear: ["Clear", "Сбросить"],
  filter: ["Key or destination", "Ключ или получатель"],
  reaches: [
    (count: number) => plural(count, "It would reach # queue:", "It would reach # queues:"),
    (count: number) =>
      `Сообщение попадёт в ${plural(count, "# очередь", "# очереди", "# очередей")}:`,
  ],
  others: [(count: number) => `${formatCount(count)} more`, (n: number) => `ещё ${formatCount(n)}`],
  nowhere: [
    "It would reach no queue, and be dropped or returned to its publisher.",
    "Сообщение не попадёт ни в одну очередь: оно будет отброшено или возвращено отправителю.",
  ],
});

const NAMED_QUEUES = 5;

/** The link has them as a query of their own, which keeps their order and their empty names. */
const pairsOf = (headers = ""): Pairs => [...new URLSearchParams(headers)];

/** Asks again when `bindings` changes. The last answer stays until the next one comes. */
function useWay(target: string, question: string | undefined, bindings: unknown) {
  const [outcome, setOutcome] = useState<{ way?: Way; error?: ApiError }>({});
  const asked = useDebounced(question, 120);
  useEffect(() => {
    if (asked === undefined || bindings === undefined) {
      setOutcome({});
      return undefined;
    }
    const controller = new AbortController();
    const { signal } = controller;
    const body: unknown = JSON.parse(asked);
    call<Way>("POST", `${target}/routes`, { body, signal }).then(
      ({ data }) => signal.aborted || setOutcome({ way: data }),
      (error: unknown) => signal.aborted || setOutcome({ error: toApiError(error) }),
    );
    return () => controller.abort();
  }, [target, asked, bindings]);
  return outcome;
}

function Verdict({ queues }: Way) {
  const rest = queues.length - NAMED_QUEUES;
  const names = [...queues.slice(0, NAMED_QUEUES), ...(rest > 0 ? [t.others(rest)] : [])];
  return queues.length > 0 ? (
    <Notice tone="ok">
      <strong>{t.reaches(queues.length)}</strong> {formatList(names)}
    </Notice>
  ) : (
    <Notice tone="warn">{t.nowhere}</Notice>
  );
}

export function BindingMap({ exchange }: { exchange: Exchange }) {
  const { vhost, name } = exchange;
  const [query, setQuery] = useQuery();
  const { key = "", filter = "" } = query;
  const pairs = pairsOf(query.headers);
  // An empty key is a question too, so the link has `ask` for that.
  const isAsking = Boolean(key || query.headers || query.ask);
  const question = JSON.stringify({ routing_key: key, headers: tableOf(pairs) });
  const bindings = useBindings(vhost, name);
  const { way, error } = useWay(
    exchangePath(vhost, name),
    isAsking ? question : undefined,
    bindings.data,
  );
  const actions = isBindable(exchange) && (
    <>
      <SearchBox label={t.filter} value={filter} onChange={(text) => setQuery({ filter: text })} />
      <BindButton vhost={vhost} source={name} />
    </>
  );
  // Headers count wherever the way may come to a headers exchange.
  const leadsOn = bindings.data?.some((binding) => binding.destination_type === "exchange");
  const takesHeaders = routingType(exchange) === "headers" || leadsOn || pairs.length > 0;
  return (
    <Card title={features.bindings} actions={actions} class="map-card">
      <Form onSubmit={() => setQuery({ ask: true })} error={error} class="stack tight">
        <div class="map-question">
          <TextField
            label={t.question}
            mono
            value={key}
            onChange={(text) => setQuery({ key: text })}
          />
          <div class="row">
            <Button submit>{t.ask}</Button>
            {isAsking && (
              <Button
                kind="quiet"
                icon="close"
                label={t.clear}
                onClick={() => setQuery({ key: null, headers: null, ask: null })}
              />
            )}
          </div>
        </div>
        {takesHeaders && (
          <TableField
            of="headers"
            hideLabel
            pointer="/headers"
            value={pairs}
            onChange={(changed) => setQuery({ headers: new URLSearchParams(changed).toString() })}
          />
        )}
      </Form>
      {way && <Verdict {...way} />}
      <Loaded of={bindings}>
        {(all) => <Tree exchange={exchange} bindings={all} steps={way?.steps} filter={filter} />}
      </Loaded>
    </Card>
  );
}
