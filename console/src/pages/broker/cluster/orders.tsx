// The two orders that move journals between nodes. Each only sets the move going.
import { api } from "../../../lib/api";
import { words } from "../../../lib/i18n";
import { path } from "../../../lib/url";
import { Button, confirm } from "../../../ui";
import type { Node } from "./cluster";

const t = words({
  rebalance: ["Rebalance", "Выровнять"],
  rebalanceTitle: ["Rebalance the cluster?", "Выровнять кластер?"],
  rebalanceText: [
    "The journals are spread evenly over the running nodes, and failing ones are tried again.",
    "Журналы распределятся поровну между работающими узлами, а сбойные будут запущены заново.",
  ],
  rebalancing: ["Rebalancing has begun", "Выравнивание началось"],
  cost: [
    "The queues of a journal pause while it moves. No confirmed persistent message is lost.",
    "Пока журнал переезжает, его очереди стоят. Подтверждённые постоянные сообщения не теряются.",
  ],
  retire: ["Retire", "Вывести"],
  retireTitle: [(name: string) => `Retire ${name}?`, (name: string) => `Вывести узел ${name}?`],
  retireText: [
    "It hands its journals to the other nodes, closes its connections and exits.",
    "Он передаст журналы другим узлам, закроет подключения и завершит работу.",
  ],
  elsewhere: [
    "If this page came straight from that node, go on at another.",
    "Если эта страница открыта прямо с него, продолжайте на другом узле.",
  ],
  retiring: ["The node is being retired", "Узел выводится из кластера"],
  forget: ["Forget", "Забыть"],
  forgetTitle: [(name: string) => `Forget ${name}?`, (name: string) => `Забыть узел ${name}?`],
  forgetText: [
    "It leaves the list and the overview. If it is started again, it joins again.",
    "Он исчезнет из списка и из обзора. Если его снова запустить, он вернётся в кластер.",
  ],
  forgotten: ["The node is forgotten", "Узел забыт"],
});

const paragraphs = (...texts: string[]) => (
  <div class="stack tight">
    {texts.map((text) => (
      <p key={text}>{text}</p>
    ))}
  </div>
);

export function RebalanceButton() {
  const ask = () =>
    confirm({
      title: t.rebalanceTitle,
      text: paragraphs(t.rebalanceText, t.cost),
      action: t.rebalance,
      run: () => api.post("/cluster/rebalance"),
      done: t.rebalancing,
    });
  return (
    <Button icon="exchange" onClick={ask}>
      {t.rebalance}
    </Button>
  );
}

/** Nothing for a node that is leaving already, or for the last that runs. */
export function RetireButton({ node, all }: { node: Node; all: Node[] }) {
  const isGone = node.uptime === null;
  const running = all.filter(({ state }) => state === "running");
  if (!isGone && (node.state !== "running" || running.length < 2)) {
    return null;
  }
  const question = isGone
    ? { title: t.forgetTitle(node.name), text: t.forgetText, action: t.forget, done: t.forgotten }
    : {
        title: t.retireTitle(node.name),
        text: paragraphs(t.retireText, t.cost, t.elsewhere),
        action: t.retire,
        done: t.retiring,
        danger: true,
      };
  const run = () => api.post(path`/cluster/nodes/${node.name}/retire`);
  return (
    <Button small onClick={() => confirm({ ...question, run })}>
      {question.action}
    </Button>
  );
}
