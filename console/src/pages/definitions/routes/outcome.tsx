// The answer to a route test: who would get the sample, and what each step makes of it.
import { useMemo, useState } from "preact/hooks";
import { counted, wordFor, words } from "../../../lib/i18n";
import { Badge, Notice, Segments, SelectField } from "../../../ui";
import { bodyOfDocument } from "../../../ui/body/body";
import { BodyPreview } from "../../../ui/body/preview";
import { editLink, Tags } from "../subject";
import { stepNames } from "./steps";

const t = words({
  refused: ["The sender would be refused:", "Отправитель получил бы отказ:"],
  reaches: counted(
    ["Reaches # system", "Reaches # systems"],
    ["Получит # система", "Получат # системы", "Получат # систем"],
  ),
  nobody: ["No system would get it yet", "Получателей пока нет"],
  dropped: ["Dropped", "Отсеяно"],
  parked: ["Would be parked", "Будет отложено"],
  asItIs: ["The body passes as it is.", "Тело передаётся как есть."],
  after: ["The result of the step", "Результат шага"],
  skipped: ["The service was not called.", "Сервис не вызывался."],
  nothing: ["Nothing passes this step.", "Через этот шаг ничего не проходит."],
  part: ["Part", "Часть"],
  partOf: [
    (place: number, count: number) => `Part ${place} of ${count}`,
    (place: number, count: number) => `Часть ${place} из ${count}`,
  ],
  misses: ["Routes that do not take it", "Маршруты, которым оно не подходит"],
});

interface Failure {
  code: string;
  text: string;
}

interface Step {
  name: string;
  skipped: boolean;
  error: Failure | null;
  count: number;
  documents: Parameters<typeof bodyOfDocument>[0][];
}

interface Leg {
  route: string;
  recipients: string[];
  steps: Step[];
}

export interface Rehearsal {
  refusal: Failure | null;
  legs: Leg[];
  misses: { route: string; reason: string }[];
}

function Made({ error, skipped, count, documents }: Step) {
  const [chosen, choose] = useState("0");
  const document = documents[Number(chosen)] ?? documents[0];
  const body = useMemo(() => document && bodyOfDocument(document), [document]);
  if (error) {
    return <Notice tone="bad">{`${error.code} ${error.text}`}</Notice>;
  }
  if (!body) {
    return <p class="muted">{t.nothing}</p>;
  }
  const options = documents.map((_, at) => ({ value: `${at}`, label: t.partOf(at + 1, count) }));
  const parts = count > 1 && (
    <SelectField hideLabel label={t.part} options={options} value={chosen} onChange={choose} />
  );
  return (
    <>
      {skipped && <p class="muted">{t.skipped}</p>}
      <BodyPreview body={body} actions={parts} />
    </>
  );
}

function Verdict({ recipients, steps }: Leg) {
  const last = steps.at(-1);
  if (last?.error) {
    return <Badge tone="bad">{t.parked}</Badge>;
  }
  if (last?.count === 0) {
    return <Badge tone="warn">{t.dropped}</Badge>;
  }
  if (recipients.length === 0) {
    return <Badge tone="neutral">{t.nobody}</Badge>;
  }
  return <Badge tone="ok">{t.reaches(recipients.length)}</Badge>;
}

function Way({ leg, isDraft }: { leg: Leg; isDraft: boolean }) {
  const { steps } = leg;
  // Until another is chosen it is the last, also when steps are added.
  const [chosen, choose] = useState<string>();
  const at = Math.min(Number(chosen ?? Infinity), steps.length - 1);
  const step = steps[at];
  const choices = steps.map(({ name }, index) => ({
    id: String(index),
    label: `${index + 1}. ${wordFor(stepNames, name)}`,
  }));
  return (
    <div class="route-leg stack tight">
      <div class="row">
        {!isDraft && <strong>{editLink("/routes", leg.route)}</strong>}
        <Verdict {...leg} />
      </div>
      <Tags names={leg.recipients} />
      {steps.length > 1 && (
        <Segments label={t.after} choices={choices} value={String(at)} onChange={choose} />
      )}
      {step ? <Made {...step} /> : <p class="muted">{t.asItIs}</p>}
    </div>
  );
}

export function Outcome({ refusal, legs, misses, isDraft }: Rehearsal & { isDraft: boolean }) {
  return (
    <>
      {refusal && <Notice tone="bad">{`${t.refused} ${refusal.code} ${refusal.text}`}</Notice>}
      {legs.map((leg, index) => (
        <Way key={index} {...{ leg, isDraft }} />
      ))}
      {misses.length > 0 && (
        <details open={legs.length === 0}>
          <summary>{t.misses}</summary>
          <ul class="small">
            {misses.map(({ route, reason }) => (
              <li key={route}>
                {isDraft ? route : editLink("/routes", route)}: {reason}
              </li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}
