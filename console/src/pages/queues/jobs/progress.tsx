// How far the jobs of a dialog have come, and how they have ended.
import { useEffect, useRef } from "preact/hooks";
import { useCauses } from "../../../lib/causes";
import { formatCount } from "../../../lib/format";
import { useAction } from "../../../lib/hooks";
import { counted, words } from "../../../lib/i18n";
import { Button, ErrorNotice, Notice, Progress } from "../../../ui";
import type { Job, Order } from "./job";
import type { Run } from "./run";

export const outcomes = words({
  count: ["Counted", "Найдено"],
  replay: ["Replayed", "Отправлено повторно"],
  move: ["Moved", "Перемещено"],
  delete: ["Deleted", "Удалено"],
});

export const progressWords = words({
  progress: ["Progress", "Ход задания"],
  of: ["of", "из"],
  stop: ["Stop", "Остановить"],
  done: ["Done", "Готово"],
  hide: ["Go on in the background", "Продолжить в фоне"],
  keepOpen: [
    "The queues are taken one by one, so keep this window open.",
    "Очереди обрабатываются по одной, поэтому не закрывайте это окно.",
  ],
  stopped: [
    "Stopped. What was done stays done, and the rest is untouched.",
    "Остановлено. Сделанное остаётся в силе, остальные сообщения не тронуты.",
  ],
  waits: ["It waits:", "Задание ждёт:"],
  outdated: counted(
    ["# outdated version stays parked.", "# outdated versions stay parked."],
    [
      "# устаревшая версия осталась отложенной.",
      "# устаревшие версии остались отложенными.",
      "# устаревших версий остались отложенными.",
    ],
  ),
  others: counted(
    ["And in # other queue.", "And in # other queues."],
    ["И ещё в # очереди.", "И ещё в # очередях.", "И ещё в # очередях."],
  ),
});
const t = progressWords;

const FAILURES_SHOWN = 5;

interface RunProgressProps {
  order: Order;
  run: Run;
  expected: number;
  stop: () => Promise<void>;
  onClose: () => void;
}

export function RunProgress({ order, run, expected, stop, onClose }: RunProgressProps) {
  const { jobs, refusals, isOver, isStopped } = run;
  const wordCause = useCauses();
  const stopping = useAction(stop);
  const buttons = useRef<HTMLDivElement>(null);
  // The button that had the focus is gone.
  useEffect(() => buttons.current?.querySelector("button")?.focus(), [isOver]);
  const sum = (of: (job: Job) => number) => jobs.reduce((total, job) => total + of(job), 0);
  const [processed, outdated] = [sum((job) => job.processed), sum((job) => job.outdated)];
  const failures = [
    ...refusals,
    ...jobs.flatMap(({ queue, error }) => (error ? { queue, reason: wordCause(error) } : [])),
  ];
  const obstacle = jobs.at(-1)?.waits_because;
  const isForMany = order.targets.length > 1;
  const ending = failures.length > 0 ? "bad" : isStopped ? "warn" : "ok";
  return (
    <>
      <strong class="job-count" role="status">
        {outcomes[order.action]}: {formatCount(processed)} {t.of} {formatCount(expected)}
      </strong>
      <Progress
        label={t.progress}
        value={isOver && ending === "ok" ? expected : processed + outdated}
        max={expected}
        tone={isOver ? ending : "info"}
      />
      {isForMany && !isOver && <p class="muted">{t.keepOpen}</p>}
      {obstacle && <Notice tone="warn">{`${t.waits} ${wordCause(obstacle)}`}</Notice>}
      {outdated > 0 && <Notice tone="info">{t.outdated(outdated)}</Notice>}
      {isStopped && <Notice tone="warn">{t.stopped}</Notice>}
      {failures.length > 0 && (
        <Notice tone="bad">
          {failures.slice(0, FAILURES_SHOWN).map(({ queue, reason }, at) => (
            <p key={at}>{isForMany ? `${queue}: ${reason}` : reason}</p>
          ))}
          {failures.length > FAILURES_SHOWN && t.others(failures.length - FAILURES_SHOWN)}
        </Notice>
      )}
      <ErrorNotice error={stopping.error ?? run.trouble} />
      <div ref={buttons} class="dialog-buttons row end">
        {(isOver || !isForMany) && (
          <Button kind={isOver ? "primary" : undefined} onClick={onClose}>
            {isOver ? t.done : t.hide}
          </Button>
        )}
        {!isOver && (
          <Button icon="pause" busy={stopping.busy} onClick={stopping.run}>
            {t.stop}
          </Button>
        )}
      </div>
    </>
  );
}
