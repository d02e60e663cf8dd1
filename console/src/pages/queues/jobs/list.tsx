// The jobs that run, and the last that have ended, whoever started them and from wherever.
import { useEffect, useState } from "preact/hooks";
import { useCauses } from "../../../lib/causes";
import { formatCount } from "../../../lib/format";
import { POLL_MS, refresh, useApi } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { can, session } from "../../../lib/session";
import { withQuery } from "../../../lib/url";
import { common } from "../../../lib/words";
import { Badge, Button, Card, type Column, Empty, Loaded, LocalList, Page } from "../../../ui";
import { Progress, report, Table, Time } from "../../../ui";
import { DEFAULT_EXCHANGE, nouns, vhostColumn } from "../../broker/names";
import { queueHref, type QueueName, terms } from "../queue";
import { conditionsOf, fractionOf, type Job, verbOf } from "./job";
import { outcomes, progressWords } from "./progress";
import { cancel } from "./run";

const statuses = words({
  running: ["Running", "Выполняется"],
  done: ["Done", "Готово"],
  cancelled: ["Stopped", "Остановлено"],
  failed: ["Failed", "Сбой"],
});

const sources = words({
  waiting: ["Waiting messages", "Ожидающие сообщения"],
  "in-flight": ["Messages in flight", "Сообщения в обработке"],
  delayed: ["Delayed messages", "Отсроченные сообщения"],
  parked: ["Parked messages", "Отложенные сообщения"],
  original: ["Originals of edited messages", "Оригиналы исправленных сообщений"],
});

const t = words({
  about: [
    "Replays, moves and deletions of messages. A job goes on after a restart.",
    "Повторы, перемещения и удаления сообщений. Задание продолжается и после перезапуска.",
  ],
  job: ["Job", "Задание"],
  started: ["Started", "Начато"],
  running: ["Running jobs", "Выполняемые задания"],
  filter: ["Queue or user", "Очередь или пользователь"],
  stopped: ["The job is stopped", "Задание остановлено"],
  none: ["There have been no jobs", "Заданий пока не было"],
  noneText: [
    "One starts when you replay, move or delete the messages of a queue.",
    "Задание появляется, когда вы повторяете, перемещаете или удаляете сообщения очереди.",
  ],
});

const TONES = { running: "info", done: "ok", cancelled: "neutral", failed: "bad" } as const;
const WHILE_RUNNING_MS = 1000;

const isRunning = (job: Job) => job.status === "running";

/** Without the counts, which the console makes before each job. It asks often while one runs. */
function useJobs(url: string) {
  const [isBusy, setBusy] = useState(false);
  const all = useApi<Job[]>(url, { every: isBusy ? WHILE_RUNNING_MS : POLL_MS });
  const data = all.data?.filter((job) => job.action !== "count");
  const running = !!data?.some(isRunning);
  useEffect(() => {
    if (isBusy && !running) {
      refresh();
    }
    setBusy(running);
  }, [running]);
  return { ...all, data };
}

function Task({ job }: { job: Job }) {
  const conditions = conditionsOf(job.filter, useCauses()).map((each) => each.join(": "));
  const to = job.to ?? (job.to_exchange === "" ? DEFAULT_EXCHANGE : job.to_exchange);
  return (
    <>
      <strong>{verbOf(job.action, job.state)}</strong>
      {to && ` → ${to}`}
      <div class="muted small">{[sources[job.state], ...conditions].join(" · ")}</div>
    </>
  );
}

function Outcome({ job }: { job: Job }) {
  const wordCause = useCauses();
  const { error, waits_because: obstacle, outdated } = job;
  return (
    <div class="job-progress stack tight">
      <span>
        {outcomes[job.action]}: {formatCount(job.processed)}
      </span>
      {isRunning(job) && (
        <Progress label={progressWords.progress} value={fractionOf(job)} max={1} />
      )}
      {outdated > 0 && <span class="muted small">{progressWords.outdated(outdated)}</span>}
      {obstacle && (
        <span class="small toned tone-warn">{`${progressWords.waits} ${wordCause(obstacle)}`}</span>
      )}
      {error && <span class="small toned tone-bad">{wordCause(error)}</span>}
    </div>
  );
}

function Stop({ job }: { job: Job }) {
  const mayStop = job.user === session.value.user?.name || can("administrator");
  return isRunning(job) && mayStop ? (
    <Button small icon="pause" onClick={() => report(cancel(job), t.stopped)}>
      {progressWords.stop}
    </Button>
  ) : null;
}

const placeColumns = (): Column<Job>[] => [
  {
    title: nouns.queue,
    field: "queue",
    cell: ({ vhost, queue, state }) => (
      <a href={queueHref({ vhost, name: queue }, { tab: state })}>{queue}</a>
    ),
  },
  ...vhostColumn<Job>(),
];

const columnsWith = (place: Column<Job>[]): Column<Job>[] => [
  { title: t.job, cell: (job) => <Task job={job} /> },
  ...place,
  { title: nouns.user, field: "user" },
  { title: t.started, field: "started_at", cell: (job) => <Time at={job.started_at} /> },
  {
    title: common.state,
    field: "status",
    cell: ({ status }) => <Badge tone={TONES[status]}>{statuses[status]}</Badge>,
  },
  { title: progressWords.progress, cell: (job) => <Outcome job={job} /> },
  { title: progressWords.stop, controls: true, cell: (job) => <Stop job={job} /> },
];

/** Nothing, unless a job is at work in that queue. */
export function RunningJobs({ queue }: { queue: QueueName }) {
  const { data = [] } = useJobs(withQuery("/jobs", { name: queue.name }));
  const own = data.filter(
    (job) => isRunning(job) && job.vhost === queue.vhost && job.queue === queue.name,
  );
  return own.length > 0 ? (
    <Card title={t.running} flush>
      <Table label={t.running} columns={columnsWith([])} rows={own} rowKey={({ id }) => id} />
    </Card>
  ) : null;
}

export function Jobs() {
  return (
    <Page title={terms.jobs} description={t.about}>
      <Card flush>
        <Loaded of={useJobs("/jobs")}>
          {(jobs = []) => (
            <LocalList
              label={terms.jobs}
              rows={[...jobs.filter(isRunning), ...jobs.filter((job) => !isRunning(job))]}
              columns={columnsWith(placeColumns())}
              rowKey={({ id }) => id}
              text={({ queue, user }) => `${queue}\n${user}`}
              filter={jobs.length > 0 && t.filter}
              pageSize={25}
              empty={
                <Empty icon="list" title={t.none}>
                  {t.noneText}
                </Empty>
              }
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
