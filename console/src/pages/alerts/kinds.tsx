// The kinds of alert, which the server names and explains: when each fires, and what to do.
import type { ComponentChildren } from "preact";
import { formatDuration } from "../../lib/format";
import { useApi } from "../../lib/hooks";
import { type Language, language, words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { can } from "../../lib/session";
import { Badge, Button, Card, type Column, Empty, LocalList } from "../../ui";
import { editHref } from "../definitions/subject";
import { t as shared } from "./words";

const t = words({
  fires: ["Fires", "Срабатывает"],
  atOnce: ["At once", "Сразу"],
  after: [(span: string) => `After ${span}`, (span: string) => `Через ${span}`],
  off: ["Turned off", "Выключено"],
  change: ["Change", "Изменить"],
  manual: ["In the manual", "В руководстве"],
  none: ["No such kind", "Такого вида нет"],
});

export interface AlertKind {
  kind: string;
  severity: "warning" | "critical";
  title: Record<Language, string>;
  advice: Record<Language, string>;
  help: string;
  enabled: boolean;
  after: number | null;
}

export function useKinds() {
  const all = useApi<AlertKind[]>("/alert-kinds").data ?? [];
  const titleOf = (kind: string) =>
    all.find((one) => one.kind === kind)?.title[language.value] ?? kind;
  return { all, titleOf };
}

export const adviceHref = (kind: string) => href("/alerts", { tab: "kinds", name: kind });

export function Severity({ of }: { of: AlertKind["severity"] }) {
  return <Badge tone={of === "critical" ? "bad" : "warn"}>{shared[of]}</Badge>;
}

function whenItFires({ enabled, after }: AlertKind): string {
  return enabled ? (after ? t.after(formatDuration(after)) : t.atOnce) : t.off;
}

function columns(ruleButton: (kind: AlertKind) => ComponentChildren): Column<AlertKind>[] {
  return [
    {
      title: shared.alert,
      prose: true,
      cell: ({ kind, title }) => (
        <>
          {title[language.value]}
          <div class="muted small">{kind}</div>
        </>
      ),
    },
    {
      title: shared.advice,
      prose: true,
      cell: ({ advice, help }) => (
        <>
          {advice[language.value]}
          <div class="muted small">
            {t.manual}: {help}
          </div>
        </>
      ),
    },
    { title: shared.severity, minor: true, cell: ({ severity }) => <Severity of={severity} /> },
    {
      title: t.fires,
      cell: (kind) => (
        <div class="row">
          {whenItFires(kind)}
          {ruleButton(kind)}
        </div>
      ),
    },
  ];
}

export function Kinds() {
  const { all } = useKinds();
  const rules = useApi<{ kind: string }[]>(can("administrator") ? "/alert-rules" : null).data;
  const ruleButton = ({ kind, enabled, after }: AlertKind) => {
    const target = rules?.some((rule) => rule.kind === kind)
      ? editHref("/alert-rules", kind)
      : href("/alert-rules/new", { name: kind });
    const hasTimes = after !== null || !enabled;
    return (
      rules &&
      hasTimes && (
        <Button small kind="quiet" icon="edit" label={`${t.change}: ${kind}`} href={target} />
      )
    );
  };
  return (
    <Card flush>
      <LocalList
        label={shared.advice}
        rows={all}
        columns={columns(ruleButton)}
        rowKey={({ kind }) => kind}
        text={({ kind, title }) => `${kind} ${title[language.value]}`}
        empty={<Empty icon="bell" title={t.none} />}
      />
    </Card>
  );
}
