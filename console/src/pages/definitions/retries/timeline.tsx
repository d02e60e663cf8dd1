// A retry policy as a line from the first failure to the last attempt, with a tick an attempt.
import "./timeline.css";
import type { Item } from "../../../editor";
import { classes } from "../../../lib/classes";
import { formatDuration } from "../../../lib/format";
import { counted, words } from "../../../lib/i18n";
import { Icon } from "../../../ui";
import { readStages, type Stage } from "./stages";

const t = words({
  label: ["Timeline of retries", "Шкала повторов"],
  retries: counted(["# retry", "# retries"], ["# повтор", "# повтора", "# повторов"]),
  endless: ["Without end", "Без конца"],
  apart: [(span: string) => `every ${span}`, (span: string) => `с интервалом ${span}`],
  failure: ["Failure", "Сбой"],
  parked: ["Parked", "Отложено"],
  total: [
    (retries: string, span: string) => `${retries} in ${span}, and then the message is parked.`,
    (retries: string, span: string) => `${retries} за ${span}, затем сообщение откладывается.`,
  ],
  never: ["It never gives up.", "Повторы не прекращаются."],
  atOnce: [
    "No retries: the first failure parks the message.",
    "Повторов нет: сообщение откладывается после первого сбоя.",
  ],
  unfinished: ["Finish the stages to see the rest.", "Заполните этапы, чтобы увидеть остальное."],
});

const MOST_TICKS = 30;
const DAY_MS = 86_400_000;

/** By its logarithm, or a day's stage would leave a minute's no room at all. */
const widthOf = ({ attempts, everyMs }: Stage) =>
  Math.log10(10 + (attempts === Infinity ? DAY_MS : attempts * everyMs) / 1000);

function summaryOf({ stages, isWhole }: ReturnType<typeof readStages>): string {
  const endMs = stages.at(-1)?.endMs;
  if (!isWhole) {
    return t.unfinished;
  }
  if (endMs === undefined) {
    return t.atOnce;
  }
  if (endMs === Infinity) {
    return t.never;
  }
  const count = stages.reduce((sum, stage) => sum + stage.attempts, 0);
  return t.total(t.retries(count), formatDuration(endMs));
}

function Stretch(stage: Stage) {
  const { attempts, everyMs, endMs } = stage;
  const isEndless = attempts === Infinity;
  return (
    <li class={classes("retry-stage", isEndless && "endless")} style={{ flexGrow: widthOf(stage) }}>
      <strong>{isEndless ? t.endless : t.retries(attempts)}</strong>
      <span class="muted">{t.apart(formatDuration(everyMs))}</span>
      <div class="retry-ticks" aria-hidden="true">
        {Array.from({ length: Math.min(attempts, MOST_TICKS) }, (_, index) => (
          <i key={index} />
        ))}
      </div>
      <span class="retry-time muted">{isEndless ? "∞" : formatDuration(endMs)}</span>
    </li>
  );
}

export function Timeline({ policy }: { policy: Item }) {
  const read = readStages(policy.stages);
  const ends = read.isWhole && read.stages.at(-1)?.endMs !== Infinity;
  return (
    <div class="stack tight">
      <ol class="retry-line plain-list small" aria-label={t.label}>
        <li class="retry-end toned tone-bad">
          <Icon name="bad" size={18} />
          {t.failure}
        </li>
        {read.stages.map((stage, index) => (
          <Stretch key={index} {...stage} />
        ))}
        {ends && (
          <li class="retry-end toned tone-warn">
            <Icon name="parked" size={18} />
            {t.parked}
          </li>
        )}
      </ol>
      <p>{summaryOf(read)}</p>
    </div>
  );
}
