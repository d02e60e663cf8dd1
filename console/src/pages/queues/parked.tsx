// All parked messages, by their cause. One fault often parks messages in many queues, and they
// are mended together.
import { useState } from "preact/hooks";
import { useCauses } from "../../lib/causes";
import { formatCount } from "../../lib/format";
import { POLL_MS, useApi } from "../../lib/hooks";
import { counted, words } from "../../lib/i18n";
import { href, useQuery } from "../../lib/router";
import { can } from "../../lib/session";
import { common } from "../../lib/words";
import { Button, Card, type Column, Empty, Loaded, Page, Pager, SearchBox, Table } from "../../ui";
import { nouns, vhostColumn } from "../broker/names";
import { JobButtons, JobDialog } from "./jobs/dialog";
import type { Order } from "./jobs/job";
import { type ParkedGroup, queueHref, terms } from "./queue";

const t = words({
  about: [
    "These could not be delivered, and wait for an operator. Mend the cause, and replay them.",
    "Их не удалось доставить, и они ждут оператора. Устраните причину и повторите доставку.",
  ],
  filter: ["Cause or queue", "Причина или очередь"],
  none: ["Nothing is parked", "Отложенных сообщений нет"],
  noneText: [
    "A message comes here when it has failed and its retries are spent.",
    "Сообщение попадает сюда, когда доставка не удалась, а повторы исчерпаны.",
  ],
  noMatch: ["Nothing is parked there, or for that cause", "Таких отложенных сообщений нет"],
  showAll: ["Show all", "Показать все"],
  inQueues: counted(["in # queue", "in # queues"], ["в # очереди", "в # очередях", "в # очередях"]),
});

const CAUSES_ON_A_PAGE = 10;
const QUEUES_ON_A_PAGE = 5;

const sumOf = (groups: ParkedGroup[]) => groups.reduce((sum, { count }) => sum + count, 0);

const sizeOf = (groups: ParkedGroup[]) => {
  const queues = new Set(groups.map(({ vhost, queue }) => `${vhost}\n${queue}`));
  return `${common.messages(sumOf(groups))} ${t.inQueues(queues.size)}`;
};

/** The largest first, both the causes and the queues of each. */
function byCause(groups: ParkedGroup[]): [string, ParkedGroup[]][] {
  const causes = new Map<string, ParkedGroup[]>();
  for (const group of [...groups].sort((a, b) => b.count - a.count)) {
    const same = causes.get(group.cause) ?? [];
    same.push(group);
    causes.set(group.cause, same);
  }
  return [...causes].sort(([, a], [, b]) => sumOf(b) - sumOf(a));
}

/** A viewer may not look into a queue, but may see the journeys of what is parked there. */
function linkTo({ vhost, queue, cause }: ParkedGroup): string {
  return can("management")
    ? queueHref({ vhost, name: queue }, { tab: "parked", cause })
    : href("/journeys", { recipient: queue, state: "parked" });
}

/** A page that is gone, since its rows have been mended, gives way to the last. */
function pageOf<Row>(rows: Row[], wanted: number, pageSize: number) {
  const page = Math.max(1, Math.min(wanted, Math.ceil(rows.length / pageSize)));
  const shown = rows.slice((page - 1) * pageSize, page * pageSize);
  return { shown, page, pageSize, count: rows.length };
}

function Cause(props: { cause: string; groups: ParkedGroup[]; onOrder: (order: Order) => void }) {
  const { cause, groups } = props;
  const title = useCauses()(cause);
  const [wanted, setPage] = useState(1);
  const { shown, ...pager } = pageOf(groups, wanted, QUEUES_ON_A_PAGE);
  const columns: Column<ParkedGroup>[] = [
    { title: nouns.queue, cell: (group) => <a href={linkTo(group)}>{group.queue}</a> },
    ...vhostColumn<ParkedGroup>(),
    { title: terms.messages, numeric: true, cell: ({ count }) => formatCount(count) },
  ];
  const buttons = can("management") && (
    <JobButtons
      actions={["replay", "delete"]}
      onChoose={(action) =>
        props.onOrder({
          action,
          state: "parked",
          filter: { cause },
          mayHaveVersions: groups.some(({ vhost }) => vhost === "/"),
          targets: groups.map(({ vhost, queue, count }) => ({ vhost, name: queue, count })),
        })
      }
    />
  );
  return (
    <Card class="cause" title={title} description={sizeOf(groups)} actions={buttons} flush>
      <Table label={title} columns={columns} rows={shown} rowKey={linkTo} />
      <Pager {...pager} onPage={setPage} />
    </Card>
  );
}

function Causes({ all, onOrder }: { all: ParkedGroup[]; onOrder: (order: Order) => void }) {
  const [{ name = "", cause, page }, setQuery] = useQuery();
  const wordCause = useCauses();
  const sought = name.toLowerCase();
  const kept = all.filter(
    (each) =>
      (!cause || each.cause === cause) &&
      (!sought || `${each.queue}\n${wordCause(each.cause)}`.toLowerCase().includes(sought)),
  );
  const { shown, ...pager } = pageOf(
    byCause(kept),
    Math.trunc(Number(page)) || 1,
    CAUSES_ON_A_PAGE,
  );
  return (
    <>
      <div class="row">
        <SearchBox
          label={t.filter}
          value={name}
          onChange={(text) => setQuery({ name: text, cause: null, page: null })}
        />
        {kept.length < all.length && <Button href={href("/parked")}>{t.showAll}</Button>}
        {kept.length > 0 && <span class="muted">{sizeOf(kept)}</span>}
      </div>
      {kept.length === 0 && (
        <Card>
          <Empty icon="search" title={t.noMatch} />
        </Card>
      )}
      {shown.map(([each, groups]) => (
        <Cause key={each} cause={each} {...{ groups, onOrder }} />
      ))}
      <Pager {...pager} onPage={(to) => setQuery({ page: to })} />
    </>
  );
}

export function Parked() {
  const all = useApi<ParkedGroup[]>("/parked", { every: POLL_MS });
  // Kept here, since a cause's card goes with its last message while the dialog is still open.
  const [order, setOrder] = useState<Order>();
  const jobs = can("management") && (
    <Button icon="list" href={href("/jobs")}>
      {terms.jobs}
    </Button>
  );
  return (
    <Page title={terms.parked} description={t.about} actions={jobs}>
      <Loaded of={all}>
        {(groups) =>
          groups.length > 0 ? (
            <Causes all={groups} onOrder={setOrder} />
          ) : (
            <Card>
              <Empty icon="ok" tone="ok" title={t.none}>
                {t.noneText}
              </Empty>
            </Card>
          )
        }
      </Loaded>
      {order && <JobDialog order={order} onClose={() => setOrder(undefined)} />}
    </Page>
  );
}
