// Alerts: the open ones in short, and all of them in a list.
import type { Paged } from "../../lib/api";
import { formatCount } from "../../lib/format";
import { POLL_MS, useApi } from "../../lib/hooks";
import { wordFor, words } from "../../lib/i18n";
import { href, useQuery } from "../../lib/router";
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
  Page,
  Segments,
  ServerList,
  Time,
} from "../../ui";
import { titleOf } from "./problems";
import { systemHref } from "./status";
import { health } from "./words";

const t = words({
  about: [
    "An alert fires once, and stays open until its cause is gone.",
    "Оповещение срабатывает один раз и остаётся открытым, пока не исчезнет причина.",
  ],
  openAlerts: ["Open alerts", "Открытые оповещения"],
  all: ["All alerts", "Все оповещения"],
  none: ["No open alerts", "Открытых оповещений нет"],
  noneAtAll: ["No alerts", "Оповещений нет"],
  alert: ["Alert", "Оповещение"],
  subject: ["About", "Объект"],
  filter: ["Filter by system or queue", "Фильтр по системе или очереди"],
  raised: ["Raised", "Возникло"],
  open: ["Open", "Открыто"],
  resolved: ["Resolved", "Закрыто"],
});

const kinds = words({
  "recipient-unreachable": ["The recipient cannot be reached", "Получатель недоступен"],
  "messages-parked": ["Messages are parked", "Есть отложенные сообщения"],
  "adapter-offline": ["The adapter is offline", "Адаптер не на связи"],
  "file-refused": ["The hub has refused a file", "Хаб отклонил файл"],
  "duplicate-storm": ["A sender repeats one message", "Отправитель повторяет одно сообщение"],
  "identical-messages": [
    "A sender sends identical messages",
    "Отправитель шлёт одинаковые сообщения",
  ],
  "too-many-alerts": ["Too many alerts", "Слишком много оповещений"],
});

interface Alert {
  id: number | string;
  kind: string;
  subject: string;
  text: string;
  state: "open" | "resolved";
  raised_at: number;
  resolved_at: number | null;
}

/** Some kinds have the code of a problem. */
const kindOf = ({ kind }: Alert) => titleOf(wordFor(kinds, kind));

/** A subject is a system's address, perhaps with a connector after it, or a route's queue. */
function alertHref({ kind, subject }: Alert): string {
  if (kind === "messages-parked") {
    return href("/journeys", { recipient: subject, state: "parked" });
  }
  const [address = ""] = subject.split(" ");
  return address && !address.startsWith("route:")
    ? systemHref(address)
    : href("/alerts", { name: subject });
}

const MOST_SHOWN = 4;

export function OpenAlerts() {
  const query = { state: "open", page: 1, page_size: MOST_SHOWN };
  const alerts = useApi<Paged<Alert>>(withQuery("/alerts", query), { every: POLL_MS });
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
              <a key={alert.id} class="entry tone-bad" href={alertHref(alert)}>
                <span class="entry-icon">
                  <Icon name="bell" size={18} />
                </span>
                <div class="grow">
                  <strong>{alert.subject}</strong>{" "}
                  <span class="muted">
                    <Ago at={alert.raised_at} />
                  </span>
                  <div>{kindOf(alert)}</div>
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

const columns = (): Column<Alert>[] => [
  {
    title: t.subject,
    field: "subject",
    cell: (alert) => (
      <a class="nowrap" href={alertHref(alert)}>
        {alert.subject}
      </a>
    ),
  },
  {
    title: t.alert,
    field: "text",
    sortable: false,
    prose: true,
    cell: (alert) => (
      <>
        {kindOf(alert)}
        <div class="muted small">{alert.text}</div>
      </>
    ),
  },
  {
    title: common.state,
    field: "state",
    cell: ({ state }) => <Badge tone={state === "open" ? "bad" : "ok"}>{t[state]}</Badge>,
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
];

export function AlertsPage() {
  const [query, setQuery] = useQuery();
  const choices = [
    { id: "", label: common.all },
    { id: "open", label: t.open },
    { id: "resolved", label: t.resolved },
  ];
  const state = choices.find(({ id }) => id === query.state)?.id ?? "";
  return (
    <Page title={health.alerts} description={t.about}>
      <Card flush>
        <ServerList
          label={health.alerts}
          source={withQuery("/alerts", { state })}
          columns={columns()}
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
    </Page>
  );
}
