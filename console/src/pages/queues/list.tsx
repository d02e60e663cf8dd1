// The list of queues. There may be ten thousand, so the server filters, sorts and pages it.
import { useState } from "preact/hooks";
import { formatCount, formatRate } from "../../lib/format";
import { words } from "../../lib/i18n";
import { useQuery } from "../../lib/router";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Badge, Button, Card, type Column, Empty, Page, ServerList } from "../../ui";
import { nodeColumn, QueueLink, vhostColumn, VhostFilter } from "../broker/names";
import { DeclareDialog, declareWords } from "./declare";
import { COUNT_FIELDS, type Queue, queueHref, queuePath, stateNames, terms } from "./queue";

const t = words({
  about: [
    "Messages wait in a queue until a consumer takes them. Each system on the bus has its own.",
    "Сообщения ждут в очереди, пока их не заберёт потребитель. У каждой системы шины она своя.",
  ],
  none: ["There are no queues yet", "Очередей пока нет"],
});

function countColumn(state: keyof typeof COUNT_FIELDS): Column<Queue> {
  const field = COUNT_FIELDS[state];
  return {
    title: stateNames[state],
    field,
    numeric: true,
    minor: state === "in-flight" || state === "delayed",
    cell: (queue) =>
      queue[field] === 0 ? (
        <span class="muted">0</span>
      ) : (
        <a
          class={state === "parked" ? "toned tone-bad" : undefined}
          href={queueHref(queue, { tab: state })}
        >
          <strong>{formatCount(queue[field])}</strong>
        </a>
      ),
  };
}

function rateColumn(title: string, of: "publish_details" | "deliver_get_details"): Column<Queue> {
  return {
    title,
    field: `message_stats.${of}.rate`,
    numeric: true,
    minor: true,
    cell: ({ message_stats: stats }) => {
      const rate = stats?.[of]?.rate ?? 0;
      return <span class={rate ? undefined : "muted"}>{formatRate(rate)}</span>;
    },
  };
}

const columns = (): Column<Queue>[] => [
  {
    title: common.name,
    field: "name",
    cell: (queue) => (
      <>
        <QueueLink {...queue} /> {queue.state === "down" && <Badge tone="bad">{terms.down}</Badge>}
      </>
    ),
  },
  ...vhostColumn<Queue>(),
  ...nodeColumn<Queue>(),
  ...(["waiting", "in-flight", "delayed", "parked"] as const).map(countColumn),
  { title: terms.consumers, field: "consumers", numeric: true },
  rateColumn(terms.incoming, "publish_details"),
  rateColumn(terms.outgoing, "deliver_get_details"),
];

export function Queues() {
  const [{ vhost = "" }] = useQuery();
  const [declaring, setDeclaring] = useState(false);
  const declare = (
    <Button kind="primary" icon="plus" onClick={() => setDeclaring(true)}>
      {declareWords.title}
    </Button>
  );
  return (
    <Page title={terms.queues} description={t.about} actions={declare}>
      <Card flush>
        <ServerList
          label={terms.queues}
          source={vhost ? path`/queues/${vhost}` : "/queues"}
          columns={columns()}
          fields={["vhost", "state"]}
          sort="name"
          rowKey={queuePath}
          toolbar={<VhostFilter />}
          csv="queues"
          empty={<Empty icon="queue" title={t.none} />}
        />
      </Card>
      {declaring && <DeclareDialog onClose={() => setDeclaring(false)} />}
    </Page>
  );
}
