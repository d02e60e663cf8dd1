// The filters of a search for journeys, and what it has found, newest first.
import "./search.css";
import { useMemo } from "preact/hooks";
import { words } from "../../lib/i18n";
import { useInstalments } from "../../lib/instalments";
import { useQuery } from "../../lib/router";
import { can } from "../../lib/session";
import { withQuery } from "../../lib/url";
import { common } from "../../lib/words";
import { Card, type Column, Empty, Picker, SelectField, Table, TextField, Time } from "../../ui";
import { type Bind, ExportFound, Filters, Results, TimeRange } from "../../ui/search";
import { destinationsOf, journeyHref, onePerQueue, type Outline, states } from "./journey";
import type { Meaning } from "./meanings";
import { StateBadge, stateNames, summaryOf } from "./state";
import { t as shared } from "./words";

const t = words({
  messages: ["Messages", "Сообщения"],
  recipients: ["Recipients", "Получатели"],
  newestFirst: ["The newest come first", "Сначала новые"],
  any: ["Any", "Любое"],
  range: ["From … until …", "Указать период…"],
  none: ["No messages fit", "Подходящих сообщений нет"],
  noneText: [
    "Try a longer time, or fewer filters. A message shows here once it reaches the hub.",
    "Увеличьте период или уберите часть фильтров. Сообщение появится здесь, когда дойдёт до хаба.",
  ],
});

/** By their lengths in minutes. */
const periods = words({
  15: ["Last 15 minutes", "За 15 минут"],
  60: ["Last hour", "За час"],
  1440: ["Last 24 hours", "За сутки"],
  10080: ["Last 7 days", "За неделю"],
});

const FILTERS = ["source", "recipient", "data_type", "state", "last", "since", "until"];
// Each journey comes with all its recipients, of which there may be 500.
const PAGE_SIZE = 20;

function Fields({ bind, meaning }: { bind: Bind; meaning: Meaning | undefined }) {
  const systems = { source: can("bus") ? "/systems" : undefined, nameField: "address" };
  const last = bind("last");
  const [since, until] = [bind("since"), bind("until")];
  const period = since.value || until.value ? "range" : last.value;
  const onPeriod = (value: string) => {
    last.onChange(value);
    since.onChange("");
    until.onChange("");
  };
  return (
    <>
      {(["source", "recipient"] as const).map(
        (field) =>
          meaning?.field !== field && (
            <Picker key={field} label={shared[field]} {...systems} {...bind(field)} />
          ),
      )}
      {meaning?.field !== "data_type" && (
        <TextField label={shared.data_type} {...bind("data_type")} />
      )}
      <SelectField
        label={common.state}
        options={[
          { value: "", label: t.any },
          ...states.map((value) => ({ value, label: stateNames[value] })),
        ]}
        {...bind("state")}
      />
      <SelectField
        label={common.time}
        options={[
          { value: "", label: t.any },
          ...Object.entries(periods).map(([value, label]) => ({ value, label })),
          { value: "range", label: t.range },
        ]}
        value={period}
        onChange={onPeriod}
      />
      {period === "range" && <TimeRange bind={bind} />}
    </>
  );
}

/** With a recipient, a row tells only of that one. */
function columnsFor(recipient: string | undefined): Column<Outline>[] {
  const recipientsOf = (journey: Outline) => {
    const named = journey.recipients.filter(({ queue }) => queue === recipient);
    return onePerQueue(destinationsOf(recipient ? { ...journey, recipients: named } : journey));
  };
  const stateOf = (journey: Outline) => recipientsOf(journey)[0]?.state ?? journey.state;
  const whoGotIt = (journey: Outline) => {
    const all = recipientsOf(journey);
    return all.length > 1 ? summaryOf(all) : all[0]?.queue;
  };
  return [
    {
      title: shared.message,
      cell: ({ id, sequence, object_id }) => (
        <>
          <a href={journeyHref(id, sequence, recipient)}>{id ?? shared.unnamed(sequence)}</a>
          {object_id && <div class="muted small">{object_id}</div>}
        </>
      ),
      csv: ({ id, sequence }) => id ?? sequence,
    },
    { title: shared.data_type, field: "data_type" },
    { title: shared.source, field: "source" },
    {
      title: shared.arrived,
      cell: ({ arrived_at }) => <Time at={arrived_at} />,
      csv: ({ arrived_at }) => new Date(arrived_at).toISOString(),
    },
    {
      title: common.state,
      cell: (journey) => <StateBadge state={stateOf(journey)} />,
      csv: (journey) => stateNames[stateOf(journey)],
    },
    { title: t.recipients, cell: whoGotIt, csv: whoGotIt },
  ];
}

export function JourneyList({ meaning }: { meaning?: Meaning }) {
  const [query] = useQuery();
  const { source, recipient, data_type, state, last, since, until, after } = query;
  // Fixed when it is chosen, or else each drawing of the page would be a new search.
  const start = useMemo(
    () => (Number(last) > 0 ? Date.now() - Number(last) * 60_000 : null),
    [last],
  );
  const conditions = { source, recipient, data_type, state, since: since ?? start, until };
  const all = { ...conditions, ...(meaning && { [meaning.field]: meaning.value }) };
  const url = withQuery("/journeys", all);
  const found = useInstalments<Outline>(url, "journeys", { size: PAGE_SIZE, after });
  const columns = columnsFor(all.recipient);
  const empty = (
    <Empty icon="search" title={t.none}>
      {t.noneText}
    </Empty>
  );
  return (
    <Card flush>
      <Filters names={FILTERS} onRepeat={found.reload}>
        {(bind) => <Fields {...{ bind, meaning }} />}
      </Filters>
      <Results of={found} empty={empty}>
        {(rows) => (
          <>
            <div class="search-bar row spread">
              <span class="muted small">{t.newestFirst}</span>
              <ExportFound
                url={url}
                list="journeys"
                columns={[...columns, { title: shared.object_id, field: "object_id" }]}
              />
            </div>
            <Table label={t.messages} {...{ columns, rows }} rowKey={({ sequence }) => sequence} />
          </>
        )}
      </Results>
    </Card>
  );
}
