// A queue's messages in one state. Looking changes nothing. The buttons act on those that are
// picked, or else on all that the filters select, on every page.
import { useEffect, useRef, useState } from "preact/hooks";
import { useCauses } from "../../../lib/causes";
import { formatCount } from "../../../lib/format";
import { words } from "../../../lib/i18n";
import { useInstalments } from "../../../lib/instalments";
import { useQuery } from "../../../lib/router";
import { withQuery } from "../../../lib/url";
import { Card, CheckField, Empty, Table, TextField } from "../../../ui";
import { ExportFound, Filters, Results, TimeRange } from "../../../ui/search";
import { JobButtons, JobDialog } from "../jobs/dialog";
import { type Action, actionsFor, type Filter, filterNames, type Order } from "../jobs/job";
import { countOf, type Queue, queuePath, type State, terms } from "../queue";
import { CauseChoice, useParkedGroups } from "./causes";
import { columnsFor } from "./columns";
import type { Entry } from "./message";

const nothing = words({
  waiting: ["No messages wait", "Ожидающих сообщений нет"],
  "in-flight": ["No consumer holds a message", "У потребителей нет сообщений в обработке"],
  delayed: [
    "No messages wait for their time or a retry",
    "Нет сообщений, ждущих срока или повтора",
  ],
  parked: ["Nothing is parked", "Отложенных сообщений нет"],
  original: ["No originals are kept", "Оригиналов нет"],
});

const t = words({
  header: ["name=value", "имя=значение"],
  noMatch: ["No messages fit the filters", "Под фильтры не подходит ни одно сообщение"],
  originals: [
    "When a parked message is edited, it is kept here as it was, until you delete it.",
    "Когда отложенное сообщение исправляют, прежнее хранится здесь, пока вы его не удалите.",
  ],
  pickPage: ["Pick this page", "Выбрать страницу"],
  picked: ["Picked", "Выбранные"],
  fitting: ["All that fit", "Все найденные"],
  all: ["All", "Все"],
});

const FILTERS = ["id", "header", "text", "since", "until"] as const;
const PAGE_SIZE = 25;
const START_BYTES = 200;

function useFilter(state: State): Filter {
  const [query] = useQuery();
  const names = state === "parked" ? [...FILTERS, "cause"] : FILTERS;
  return Object.fromEntries(names.flatMap((name) => (query[name] ? [[name, query[name]]] : [])));
}

function Fields({ onRepeat }: { onRepeat: () => void }) {
  return (
    <Filters names={FILTERS} onRepeat={onRepeat}>
      {(bind) => (
        <>
          <TextField label={filterNames.id} {...bind("id")} />
          <TextField label={filterNames.header} placeholder={t.header} {...bind("header")} />
          <TextField label={filterNames.text} {...bind("text")} />
          <TimeRange bind={bind} />
        </>
      )}
    </Filters>
  );
}

export function Messages({ queue, state }: { queue: Queue; state: State }) {
  const [{ after }] = useQuery();
  const filter = useFilter(state);
  const url = withQuery(`${queuePath(queue)}/messages`, {
    state,
    truncate: START_BYTES,
    ...filter,
    sequences: null,
  });
  const found = useInstalments<Entry>(url, "messages", { size: PAGE_SIZE, after });
  const groups = useParkedGroups(queue, state === "parked");
  const wordCause = useCauses();
  const [order, setOrder] = useState<Order>();
  const [ticked, setTicked] = useState<number[]>([]);
  // What has left the screen is not picked, so nothing unseen is acted on.
  const shown = found.items?.map(({ sequence }) => sequence) ?? [];
  const picked = ticked.filter((sequence) => shown.includes(sequence));

  const total = countOf(queue, state);
  const { cause, ...searched } = filter;
  const isSearch = Object.keys(searched).length > 0;
  const ofCause = groups.find((group) => group.cause === cause)?.count;
  // A zero beside rows is out of date, so they are counted afresh.
  const count = (!isSearch && (cause ? ofCause : total)) || undefined;
  // The list follows the count, unless that would repeat a search or move what is being picked.
  const loadedAt = useRef(total);
  useEffect(() => {
    if (loadedAt.current !== total && !isSearch && picked.length === 0) {
      loadedAt.current = total;
      found.reload();
    }
  }, [total, picked.length]);

  const actions = actionsFor(state);
  const onChoose = (action: Action) =>
    setOrder({
      action,
      state,
      filter: picked.length > 0 ? { sequences: picked } : filter,
      targets: [{ vhost: queue.vhost, name: queue.name, count: picked.length || count }],
      mayHaveVersions: queue.serves_bus,
    });
  const onClose = (isChanged: boolean) => {
    setOrder(undefined);
    if (isChanged) {
      setTicked([]);
      found.reload();
    }
  };
  const toggle = (sequence: number) =>
    setTicked(
      picked.includes(sequence)
        ? picked.filter((each) => each !== sequence)
        : [...picked, sequence],
    );
  const columns = columnsFor(state, wordCause, actions.length > 0 ? { picked, toggle } : undefined);
  const scope = picked.length > 0 ? t.picked : isSearch || cause ? t.fitting : t.all;
  const size = picked.length || count;
  const empty = (
    <Empty title={isSearch || cause ? t.noMatch : nothing[state]}>
      {state === "original" && t.originals}
    </Empty>
  );
  return (
    <>
      <CauseChoice groups={groups} />
      <Card flush>
        <Fields onRepeat={found.reload} />
        <Results of={found} empty={empty}>
          {(rows) => (
            <>
              <div class="selection-bar row end">
                {actions.length > 0 && (
                  <>
                    <CheckField
                      label={t.pickPage}
                      value={picked.length === shown.length}
                      onChange={(isOn) => setTicked(isOn ? shown : [])}
                    />
                    <span class="muted">{size ? `${scope} (${formatCount(size)})` : scope}:</span>
                    <JobButtons {...{ actions, state, onChoose }} />
                  </>
                )}
                <ExportFound url={url} list="messages" columns={columns} />
              </div>
              <Table
                label={terms.messages}
                columns={columns}
                rows={rows}
                rowKey={({ sequence }) => sequence}
              />
            </>
          )}
        </Results>
      </Card>
      {order && <JobDialog order={order} onClose={onClose} />}
    </>
  );
}
