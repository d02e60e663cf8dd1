// A journey's recipients: at first those that have not got the message, each with the reason.
import { counted, words } from "../../lib/i18n";
import { href, hrefWith, useQuery } from "../../lib/router";
import { can } from "../../lib/session";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Button, Card, type Column, Empty, LocalList, Segments, Time } from "../../ui";
import type { Journey, Recipient } from "./journey";
import { type Knowledge, whyThere } from "./sentence";
import { StateBadge } from "./state";
import { t as shared } from "./words";

const t = words({
  recipients: ["Recipients", "Получатели"],
  show: ["Which recipients", "Какие получатели"],
  pending: ["Not delivered", "Не доставлено"],
  delivered: ["Delivered", "Доставлено"],
  since: ["Since", "Время"],
  why: ["Details", "Подробности"],
  filter: ["Find a recipient", "Найти получателя"],
  none: ["There are none", "Таких нет"],
  actions: ["Actions", "Действия"],
  open: ["Open the parked message", "Открыть отложенное"],
  parts: counted(["# part", "# parts"], ["# часть", "# части", "# частей"]),
  first: ["the first is", "первая —"],
});

/** Nothing unless that copy is parked, and the reader may look into queues. */
export function ParkedLink({ journey, recipient }: { journey: Journey; recipient: Recipient }) {
  const { queue, state, part, parts = 1 } = recipient;
  if (state !== "parked" || !can("management")) {
    return null;
  }
  const id = parts > 1 ? null : (part ?? journey.id);
  // Parts have ids of their own, and some messages have none, but all keep their time of arrival.
  const filter = id === null ? { since: journey.arrived_at, until: journey.arrived_at } : { id };
  const to = href(path`/queues/${journey.vhost}/${queue}`, { tab: "parked", ...filter });
  return (
    <Button small icon="parked" href={to}>
      {t.open}
    </Button>
  );
}

function columnsFor(known: Knowledge): Column<Recipient>[] {
  const describe = (queue: string) => known.health.get(queue)?.description;
  return [
    {
      title: shared.recipient,
      field: "queue",
      cell: ({ queue }) => (
        <div class="recipient-name">
          <a href={hrefWith({ to: queue })} onClick={() => scrollTo(0, 0)}>
            {queue}
          </a>
          {describe(queue) && <div class="muted small">{describe(queue)}</div>}
        </div>
      ),
    },
    {
      title: common.state,
      field: "state",
      cell: ({ state, parts, part }) => (
        <>
          <StateBadge state={state} />
          {parts && (
            <div class="muted small">
              {parts > 1 ? `${t.parts(parts)}, ${t.first} ${part}` : `${t.parts(parts)}: ${part}`}
            </div>
          )}
        </>
      ),
    },
    {
      title: t.since,
      field: "since",
      cell: ({ since }) => <Time at={since} />,
      csv: ({ since }) => new Date(since).toISOString(),
    },
    {
      title: t.why,
      prose: true,
      cell: (recipient) => whyThere(recipient, known),
      csv: (recipient) => whyThere(recipient, known),
    },
    {
      title: t.actions,
      controls: true,
      cell: (recipient) => <ParkedLink journey={known.journey} recipient={recipient} />,
    },
  ];
}

export function Recipients({ all, known }: { all: Recipient[]; known: Knowledge }) {
  const [query, setQuery] = useQuery();
  const groups = {
    pending: all.filter(({ state }) => state !== "delivered"),
    delivered: all.filter(({ state }) => state === "delivered"),
    all,
  };
  const isMixed = groups.pending.length > 0 && groups.delivered.length > 0;
  const choices = (["pending", "delivered", "all"] as const).map((id) => ({
    id,
    label: id === "all" ? common.all : t[id],
    count: groups[id].length,
  }));
  // A name that is typed is sought among all, since the reader does not know its state.
  const usual = isMixed && !query.name ? "pending" : "all";
  const shown = (isMixed && choices.find(({ id }) => id === query.show)?.id) || usual;
  const onChange = (show: string) => setQuery({ show, page: null });
  return (
    <Card title={t.recipients} flush>
      <LocalList
        label={t.recipients}
        columns={columnsFor(known)}
        rows={groups[shown]}
        rowKey={(recipient) => all.indexOf(recipient)}
        text={({ queue }) => `${queue} ${known.health.get(queue)?.description ?? ""}`}
        filter={all.length > 10 && t.filter}
        toolbar={isMixed && <Segments label={t.show} value={shown} {...{ choices, onChange }} />}
        csv={all.length > 10 ? "recipients" : undefined}
        pageSize={15}
        empty={<Empty title={t.none} />}
      />
    </Card>
  );
}
