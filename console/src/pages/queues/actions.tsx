// What can be done with a whole queue. The bus's own take no publish, and go with their definition.
import { api } from "../../lib/api";
import { words } from "../../lib/i18n";
import { href, navigate } from "../../lib/router";
import { can } from "../../lib/session";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Button, confirm, Facts, Menu } from "../../ui";
import { formatCount } from "../../lib/format";
import { DEFAULT_EXCHANGE, nouns } from "../broker/names";
import { routeOf } from "../journeys/journey";
import { countOf, type Queue, queuePath, type State, stateNames, terms } from "./queue";

const t = words({
  publish: ["Publish", "Опубликовать"],
  system: ["The system", "Система"],
  route: ["The route", "Маршрут"],
  more: ["More actions", "Другие действия"],
  purge: ["Purge", "Очистить"],
  purgeTitle: ["Purge the queue?", "Очистить очередь?"],
  purgeText: [
    (name: string) =>
      `The messages that wait in “${name}” are deleted for good. ` +
      "Those that are parked or with a consumer stay.",
    (name: string) =>
      `Сообщения, ожидающие в «${name}», будут удалены безвозвратно. ` +
      "Отложенные и те, что в обработке, останутся.",
  ],
  purged: ["The queue is purged", "Очередь очищена"],
  delete: ["Delete the queue", "Удалить очередь"],
  deleteText: [
    (name: string) => `“${name}” goes for good, with its bindings and all its messages.`,
    (name: string) => `«${name}» будет удалена безвозвратно, с привязками и всеми сообщениями.`,
  ],
  deleted: ["The queue is deleted", "Очередь удалена"],
});

function loss(text: string, queue: Queue, states: State[], consumers = 0) {
  const counts = states.map((state) => [stateNames[state], countOf(queue, state) ?? 0] as const);
  const all = [...counts, [terms.consumers, consumers] as const];
  return (
    <div class="stack">
      <p>{text}</p>
      <Facts items={all.map(([label, count]) => [label, count > 0 && formatCount(count)])} />
    </div>
  );
}

function askToPurge(queue: Queue): void {
  confirm({
    title: t.purgeTitle,
    text: loss(t.purgeText(queue.name), queue, ["waiting", "delayed"]),
    action: t.purge,
    danger: true,
    done: t.purged,
    run: () => api.delete(`${queuePath(queue)}/contents`),
  });
}

function askToDelete(queue: Queue): void {
  const states: State[] = ["waiting", "in-flight", "delayed", "parked"];
  confirm({
    title: `${t.delete}?`,
    text: loss(t.deleteText(queue.name), queue, states, queue.consumers),
    action: common.delete,
    danger: true,
    done: t.deleted,
    run: async () => {
      await api.delete(queuePath(queue));
      navigate(href("/queues"));
    },
  });
}

function Owner({ name }: { name: string }) {
  const route = routeOf(name);
  return route ? (
    <Button icon="route" href={href(path`/routes/${route}`)}>
      {t.route}
    </Button>
  ) : (
    <Button icon="system" href={href(path`/systems/${name}`)}>
      {t.system}
    </Button>
  );
}

export function QueueActions({ queue }: { queue: Queue }) {
  const { vhost, name, serves_bus: servesBus } = queue;
  return (
    <>
      {servesBus ? (
        can("bus") && <Owner name={name} />
      ) : (
        <Button
          icon="send"
          href={href("/publish", { vhost, exchange: DEFAULT_EXCHANGE, key: name })}
        >
          {t.publish}
        </Button>
      )}
      <Button icon="pulse" href={href("/tail", { vhost, queue: name })}>
        {nouns.tail}
      </Button>
      <Menu label={t.more}>
        <Button kind="quiet" icon="block" onClick={() => askToPurge(queue)}>
          {t.purge}
        </Button>
        {!servesBus && (
          <Button kind="quiet" icon="trash" onClick={() => askToDelete(queue)}>
            {t.delete}
          </Button>
        )}
      </Menu>
    </>
  );
}
