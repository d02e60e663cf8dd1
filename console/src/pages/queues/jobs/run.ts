// Starts jobs and follows them. The server runs a job in one queue, so several go one by one.
import { useEffect, useRef, useState } from "preact/hooks";
import { api, type ApiError, toApiError } from "../../../lib/api";
import { refresh } from "../../../lib/hooks";
import { counted, words } from "../../../lib/i18n";
import { toast } from "../../../ui";
import { type QueueName, queuePath } from "../queue";
import type { Job, Order, Target } from "./job";

const t = words({
  untouched: counted(
    ["# queue was left untouched.", "# queues were left untouched."],
    [
      "# очередь осталась нетронутой.",
      "# очереди остались нетронутыми.",
      "# очередей остались нетронутыми.",
    ],
  ),
});

const AFTER_A_FAILURE_MS = 2000;

const start = (queue: QueueName, request: object) =>
  api.post<Job>(`${queuePath(queue)}/jobs`, request);

export const cancel = (job: Job) => api.delete(`/jobs/${job.id}`);

/** Tells of the job about once a second, until it ends or `tell` returns false. */
async function follow(first: Job, tell: (job: Job, trouble?: ApiError) => boolean): Promise<void> {
  let job = first;
  let trouble: ApiError | undefined;
  while (tell(job, trouble) && job.status === "running") {
    try {
      job = await api.get<Job>(`/jobs/${job.id}`, { wait: 1 });
      trouble = undefined;
    } catch (error) {
      // A job outlives a restart of the server, so only one that is unknown is given up.
      trouble = toApiError(error);
      if (trouble.status === 404) {
        throw trouble;
      }
      await new Promise((resolve) => setTimeout(resolve, AFTER_A_FAILURE_MS));
    }
  }
}

interface Count {
  /** Those of the order, once each has its count. */
  targets?: Target[];
  /** While it counts. */
  job?: Job;
  error?: Error;
}

export function useCount({ state, filter, targets }: Order): Count {
  const [only] = targets;
  const isKnown = targets.every(({ count }) => count !== undefined);
  const [count, setCount] = useState<Count>(isKnown ? { targets } : {});
  useEffect(() => {
    let isWanted = true;
    const tell = (job: Job, error?: ApiError) => {
      if (job.status === "running") {
        setCount({ job, error });
        if (!isWanted) {
          cancel(job).catch(() => undefined); // It then ends by itself, having changed nothing.
        }
      } else if (job.status === "done" && only) {
        setCount({ targets: [{ ...only, count: job.processed }] });
      } else {
        setCount({ error: new Error(job.error ?? job.status) });
      }
      return isWanted;
    };
    if (only && !isKnown) {
      start(only, { action: "count", state, filter })
        .then((job) => follow(job, tell))
        .catch((error: unknown) => setCount({ error: toApiError(error) }));
    }
    return () => void (isWanted = false);
  }, []);
  return count;
}

export interface Run {
  /** One for each queue that has been begun. The last may still run. */
  jobs: Job[];
  /** The queues in which no job could be started or followed, and why. */
  refusals: { queue: string; reason: string }[];
  isOver: boolean;
  isStopped: boolean;
  /** Why there is no news just now. */
  trouble?: ApiError;
}

/**
 * `begin` fails if a single queue's job is refused, so that the form can show why. Leaving the
 * page lets the present job go on, and begins no other.
 */
export function useRun() {
  const [run, setRun] = useState<Run>();
  const wishes = useRef({ isLeft: false, isStopped: false }).current;
  useEffect(() => () => void (wishes.isLeft = true), []);

  const proceed = async (requests: [Target, object][], started: Job | undefined) => {
    let state: Run = { jobs: [], refusals: [], isOver: false, isStopped: false };
    const change = (news: Partial<Run>) => setRun((state = { ...state, ...news }));
    change({});
    for (const [target, request] of requests) {
      if (!started && (wishes.isLeft || wishes.isStopped)) {
        break;
      }
      const before = state.jobs;
      const tell = (job: Job, trouble?: ApiError) => {
        change({ jobs: [...before, job], trouble });
        if (wishes.isStopped && job.status === "running") {
          cancel(job).catch((error: unknown) => change({ trouble: toApiError(error) }));
        }
        return !wishes.isLeft;
      };
      try {
        await follow(started ?? (await start(target, request)), tell);
      } catch (error) {
        const refusal = { queue: target.name, reason: toApiError(error).message };
        change({ refusals: [...state.refusals, refusal] });
      }
    }
    const untouched = requests.length - state.jobs.length - state.refusals.length;
    if (wishes.isLeft && untouched > 0) {
      toast(t.untouched(untouched), "warn");
    }
    change({ isOver: true, isStopped: untouched > 0 || state.jobs.at(-1)?.status === "cancelled" });
    refresh();
  };

  const begin = async (requests: [Target, object][]) => {
    const [only] = requests;
    void proceed(requests, only && requests.length === 1 ? await start(...only) : undefined);
  };

  const stop = async () => {
    wishes.isStopped = true;
    const job = run?.jobs.at(-1);
    if (job?.status === "running") {
      await cancel(job);
    }
  };
  return { run, begin, stop };
}
