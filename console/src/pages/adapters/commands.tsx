// The latest results of an adapter's commands, each step with what it put out.
import { useState } from "preact/hooks";
import { useApi } from "../../lib/hooks";
import { wordFor, words } from "../../lib/i18n";
import { Badge, Button, Card, Empty, Loaded, Time, type Tone } from "../../ui";
import { adapterPath } from "./adapter";
import { CommandForm, t as form } from "./command_form";

const t = words({
  commands: ["Commands", "Команды"],
  none: ["No results yet", "Результатов пока нет"],
  noneText: [
    "The hub keeps the latest until it restarts. Older ones are in the audit log.",
    "Хаб хранит последние результаты до перезапуска. Более старые есть в журнале аудита.",
  ],
  exitCode: ["exit code", "код выхода"],
  cut: ["The rest is cut off.", "Остальное обрезано."],
});

const outcomes = words({
  done: ["Done", "Выполнено"],
  failed: ["Failed", "Сбой"],
  refused: ["Refused", "Отклонено"],
  unblocked: ["Given up", "Отменено"],
  "not-run": ["Not run", "Не выполнялось"],
});

const TONES: Partial<Record<string, Tone>> = { done: "ok", failed: "bad", refused: "bad" };
/** Someone who has just sent a command is waiting for its result. */
const POLL_RESULTS_MS = 2000;

interface Result {
  id: string;
  state: string;
  timestamp: number;
  body: string;
}

function Outcome({ state }: { state: string }) {
  return <Badge tone={TONES[state] ?? "neutral"}>{wordFor(outcomes, state)}</Badge>;
}

function Step({ step }: { step: Element }) {
  const exitCode = step.getAttribute("exit-code");
  const status = step.getAttribute("status");
  const outputs = [...step.children].filter((output) => output.textContent);
  return (
    <div class="stack tight">
      <div class="row">
        <code>{step.getAttribute("name")}</code>
        <span class="muted small">
          {wordFor(outcomes, step.getAttribute("state") ?? "")}
          {exitCode && `, ${t.exitCode} ${exitCode}`}
          {status && `, HTTP ${status}`}
        </span>
      </div>
      {outputs.map((output) => (
        <pre key={output.tagName}>
          {output.textContent}
          {output.hasAttribute("truncated") && <em>{`\n${t.cut}`}</em>}
        </pre>
      ))}
    </div>
  );
}

function Shown({ result, isLatest }: { result: Result; isLatest: boolean }) {
  const xml = new DOMParser().parseFromString(result.body, "text/xml");
  const steps = [...xml.querySelectorAll(":root > :is(os, rest)")];
  const cause = xml.querySelector(":root > cause")?.textContent;
  return (
    <details class="result" open={isLatest}>
      <summary>
        <Outcome state={result.state} />{" "}
        <strong>{steps.map((step) => step.getAttribute("name")).join(", ")}</strong>{" "}
        <span class="muted">
          <Time at={result.timestamp} />
        </span>
      </summary>
      <div class="stack">
        {cause && <p>{cause}</p>}
        {steps.map((step, index) => (
          <Step key={index} step={step} />
        ))}
      </div>
    </details>
  );
}

export function Commands({ address }: { address: string }) {
  const [sending, setSending] = useState(false);
  const results = useApi<Result[]>(`${adapterPath(address)}/results`, { every: POLL_RESULTS_MS });
  return (
    <Card
      title={t.commands}
      flush
      actions={
        <Button small icon="terminal" onClick={() => setSending(true)}>
          {form.title}
        </Button>
      }
    >
      <Loaded of={results}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon="terminal" title={t.none}>
              {t.noneText}
            </Empty>
          ) : (
            all.map((result, index) => (
              <Shown key={result.id + result.timestamp} result={result} isLatest={index === 0} />
            ))
          )
        }
      </Loaded>
      {sending && <CommandForm address={address} onClose={() => setSending(false)} />}
    </Card>
  );
}
