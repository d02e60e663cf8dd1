// A change of many definitions at once, which is made only if it is still the one that was shown.
import { useState } from "preact/hooks";
import { Changes, type Report } from "../../editor";
import { ApiError } from "../../lib/api";
import { words } from "../../lib/i18n";
import { FormDialog, Notice } from "../../ui";

const t = words({
  counts: [
    (added: number, changed: number, removed: number) =>
      `${added} to add, ${changed} to change, ${removed} to remove.`,
    (added: number, changed: number, removed: number) =>
      `Добавить: ${added}, изменить: ${changed}, удалить: ${removed}.`,
  ],
  nothing: ["Everything is like this already.", "Всё уже так и есть."],
  outdated: [
    "Someone has changed the definitions meanwhile. This is what would happen now.",
    "Определения за это время изменились. Ниже показано, что произойдёт теперь.",
  ],
});

export interface Plan {
  report: Report;
  send: (isDryRun: boolean) => Promise<Report>;
}

export const planOf = async (send: Plan["send"]): Promise<Plan> => ({
  send,
  report: await send(true),
});

interface PlanProps {
  plan: Plan;
  title: string;
  action: string;
  done: string;
  onDone: () => void;
  onClose: () => void;
}

export function PlanDialog({ plan, onDone, ...dialog }: PlanProps) {
  const [report, setReport] = useState(plan.report);
  const run = async () => {
    const present = await plan.send(true);
    if (JSON.stringify(present.changes) !== JSON.stringify(report.changes)) {
      setReport(present);
      throw new ApiError(412, t.outdated);
    }
    await plan.send(false);
    onDone();
  };
  const count = (action: string) => report.changes.filter((one) => one.action === action).length;
  const isIdle = report.changes.length === 0;
  // What is removed comes first, so that it is not behind "Show more".
  const changes = report.changes.toSorted(
    (a, b) => Number(b.action === "remove") - Number(a.action === "remove"),
  );
  return (
    <FormDialog wide {...dialog} run={run} danger={count("remove") > 0} disabled={isIdle}>
      <Notice tone={count("remove") ? "warn" : "info"}>
        {isIdle ? t.nothing : t.counts(count("add"), count("change"), count("remove"))}
      </Notice>
      <Changes {...report} changes={changes} />
    </FormDialog>
  );
}
