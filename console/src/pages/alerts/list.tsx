// Alerts: the open ones in short, and all of them in a list.
import { useState } from "preact/hooks";
import type { Paged } from "../../lib/api";
import { formatCount } from "../../lib/format";
import { POLL_MS, useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { href, useQuery } from "../../lib/router";
import { can } from "../../lib/session";
import { withQuery } from "../../lib/url";
import { common } from "../../lib/words";
import {
  Ago,
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  Icon,
  Loaded,
  Notice,
  Page,
  Segments,
  ServerList,
  Tabs,
  Time,
  useTab,
} from "../../ui";
import { systemHref } from "../overview/status";
import { health } from "../overview/words";
import { adviceHref, type AlertKind, Kinds, useKinds } from "./kinds";
import { receivers } from "./receivers";
import { type Scope, SilenceDialog, Silences } from "./silences";
import { t as shared } from "./words";

const t = words({
  about: [
    "An alert fires once, and stays open until its cause is gone.",
    "Оповещение срабатывает один раз и остаётся открытым, пока не исчезнет причина.",
  ],
  openAlerts: ["Open alerts", "Открытые оповещения"],
  all: ["All alerts", "Все оповещения"],
  none: ["No open alerts", "Открытых оповещений нет"],
  noneAtAll: ["No alerts", "Оповещений нет"],
  list: ["Now and before", "Текущие и прошлые"],
  kinds: ["Kinds and rules", "Виды и правила"],
  newSilence: ["New silence", "Заглушить оповещения"],
  silencedUntil: ["Silenced until", "Заглушено до"],
  filter: ["Filter by system or queue", "Фильтр по системе или очереди"],
  raised: ["Raised", "Возникло"],
  open: ["Open", "Открыто"],
  resolved: ["Resolved", "Закрыто"],
});

interface Alert {
  id: number | string;
  kind: string;
  subject: string;
  text: string;
  severity: AlertKind["severity"];
  system: string | null;
  silenced_until: number | null;
  state: "open" | "resolved";
  raised_at: number;
  resolved_at: number | null;
}

function alertHref({ kind, subject, system }: Alert): string {
  if (kind === "messages-parked") {
    return href("/journeys", { recipient: subject.replace(/ \(.*\)$/, ""), state: "parked" });
  }
  return system ? systemHref(system) : href("/alerts", { name: subject });
}

const toneOf = ({ severity }: Alert) => (severity === "critical" ? "bad" : "warn");

const MOST_SHOWN = 4;

export function OpenAlerts() {
  const query = { state: "open", page: 1, page_size: MOST_SHOWN };
  const alerts = useApi<Paged<Alert>>(withQuery("/alerts", query), { every: POLL_MS });
  const { titleOf } = useKinds();
  const count = alerts.data?.filtered_count ?? 0;
  return (
    <Card title={t.openAlerts} flush>
      <Loaded of={alerts}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon="bell" title={t.none}>
              {t.about}
            </Empty>
          ) : (
            items.map((alert) => (
              <a key={alert.id} class={`entry tone-${toneOf(alert)}`} href={alertHref(alert)}>
                <span class="entry-icon">
                  <Icon name="bell" size={18} />
                </span>
                <div class="grow">
                  <strong>{alert.subject}</strong>{" "}
                  <span class="muted">
                    <Ago at={alert.raised_at} />
                  </span>
                  <div>{titleOf(alert.kind)}</div>
                </div>
                <Icon name="chevronRight" />
              </a>
            ))
          )
        }
      </Loaded>
      {count > MOST_SHOWN && (
        <div class="table-footer">
          <Button small href={href("/alerts", { state: "open" })}>
            {t.all}: {formatCount(count)}
          </Button>
        </div>
      )}
    </Card>
  );
}

function columns(titleOf: (kind: string) => string, silence: (of: Scope) => void): Column<Alert>[] {
  return [
    {
      title: shared.subject,
      field: "subject",
      cell: (alert) => (
        <a class="nowrap" href={alertHref(alert)}>
          {alert.subject || titleOf(alert.kind)}
        </a>
      ),
    },
    {
      title: shared.alert,
      field: "text",
      sortable: false,
      prose: true,
      cell: ({ kind, text }) => (
        <>
          {titleOf(kind)}
          <div class="muted small">{text}</div>
        </>
      ),
    },
    {
      title: common.state,
      field: "state",
      cell: (alert) => (
        <>
          <Badge tone={alert.state === "open" ? toneOf(alert) : "ok"}>{t[alert.state]}</Badge>
          {alert.silenced_until && (
            <div class="muted small">
              {t.silencedUntil} <Time at={alert.silenced_until} />
            </div>
          )}
        </>
      ),
    },
    {
      title: t.raised,
      field: "raised_at",
      cell: ({ raised_at }) => <Time at={raised_at} />,
      csv: ({ raised_at }) => new Date(raised_at).toISOString(),
    },
    {
      title: t.resolved,
      cell: ({ resolved_at }) => (resolved_at ? <Time at={resolved_at} /> : null),
    },
    {
      title: shared.actions,
      cell: (alert) => (
        <div class="row">
          <Button small href={adviceHref(alert.kind)}>
            {shared.advice}
          </Button>
          {can("monitoring") && alert.state === "open" && !alert.silenced_until && (
            <Button small onClick={() => silence(alert)}>
              {shared.silence}
            </Button>
          )}
        </div>
      ),
    },
  ];
}

function AlertList({ silence }: { silence: (of: Scope) => void }) {
  const [query, setQuery] = useQuery();
  const { titleOf } = useKinds();
  const choices = [
    { id: "", label: common.all },
    { id: "open", label: t.open },
    { id: "resolved", label: t.resolved },
  ];
  const state = choices.find(({ id }) => id === query.state)?.id ?? "";
  return (
    <Card flush>
      <ServerList
        label={health.alerts}
        source={withQuery("/alerts", { state })}
        columns={columns(titleOf, silence)}
        rowKey={(alert) => alert.id}
        filter={t.filter}
        csv="alerts"
        toolbar={
          <Segments
            label={common.state}
            choices={choices}
            value={state}
            onChange={(id) => setQuery({ state: id, page: null })}
          />
        }
        empty={<Empty icon="bell" title={state === "open" ? t.none : t.noneAtAll} />}
      />
    </Card>
  );
}

/** For an administrator, while alerts go nowhere. */
function NobodyIsTold() {
  const all = useApi<unknown[]>(can("administrator") ? "/alert-receivers?columns=name" : null);
  const add = (
    <Button small href={href("/alert-receivers/new")}>
      {receivers.words.create}
    </Button>
  );
  return (
    all.data?.length === 0 && (
      <Notice tone="warn" action={add}>
        {receivers.words.none}
      </Notice>
    )
  );
}

export function AlertsPage() {
  const [silencing, setSilencing] = useState<Scope>();
  const tabs = [
    { id: "list", label: t.list },
    { id: "silences", label: shared.silences },
    { id: "kinds", label: t.kinds },
  ] as const;
  const tab = useTab(tabs);
  const silence = can("monitoring") && (
    <Button icon="pause" onClick={() => setSilencing({ kind: "", subject: "" })}>
      {t.newSilence}
    </Button>
  );
  return (
    <Page title={health.alerts} description={t.about} actions={silence}>
      <NobodyIsTold />
      <Tabs label={health.alerts} tabs={tabs} current={tab} />
      {tab === "list" && <AlertList silence={setSilencing} />}
      {tab === "silences" && <Silences />}
      {tab === "kinds" && <Kinds />}
      {silencing && <SilenceDialog of={silencing} onClose={() => setSilencing(undefined)} />}
    </Page>
  );
}
