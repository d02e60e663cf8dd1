// One queue: an overview, and a tab for its messages in each state.
import { POLL_MS, useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { href, useQuery } from "../../lib/router";
import { withQuery } from "../../lib/url";
import { Loaded, Notice, Page, Tabs, Tag } from "../../ui";
import { usePeriod } from "../../ui/period";
import { hasManyVhosts } from "../broker/names";
import { QueueActions } from "./actions";
import { RunningJobs } from "./jobs/list";
import { Messages } from "./messages/list";
import { Overview } from "./overview";
import { countOf, type Queue, type QueueName, queuePath, stateNames, STATES, terms } from "./queue";

const t = words({
  views: ["Views of the queue", "Разделы очереди"],
  overview: ["Overview", "Обзор"],
  down: [
    "No node serves this queue just now. Its counts are the last known.",
    "Сейчас эту очередь не обслуживает ни один узел. Показаны последние известные числа.",
  ],
});

export function QueuePage({ vhost, name }: QueueName) {
  const [{ tab }] = useQuery();
  const state = STATES.find((each) => each === tab);
  const period = usePeriod();
  const url = withQuery(queuePath({ vhost, name }), state ? {} : period.query);
  const resource = useApi<Queue>(url, { every: POLL_MS });
  return (
    <Page
      title={name}
      crumbs={[{ label: terms.queues, href: href("/queues") }]}
      badge={hasManyVhosts() && <Tag>{vhost}</Tag>}
      actions={resource.data && <QueueActions queue={resource.data} />}
    >
      <Loaded of={resource}>
        {(queue) => (
          <>
            {queue.state === "down" && <Notice tone="bad">{t.down}</Notice>}
            <Tabs
              label={t.views}
              current={state ?? "overview"}
              tabs={[
                { id: "overview", label: t.overview },
                ...STATES.map((id) => ({ id, label: stateNames[id], count: countOf(queue, id) })),
              ]}
            />
            <RunningJobs queue={queue} />
            {state ? (
              <Messages key={state} queue={queue} state={state} />
            ) : (
              <Overview queue={queue} periods={period.choice} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
