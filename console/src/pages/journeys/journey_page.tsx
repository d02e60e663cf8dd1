// One message: where it is and why, first in a sentence, then as a picture, then in full.
import "./journey.css";
import { useCauses } from "../../lib/causes";
import { POLL_MS, useApi } from "../../lib/hooks";
import { counted, words } from "../../lib/i18n";
import { href, hrefWith, useQuery } from "../../lib/router";
import { path, withQuery } from "../../lib/url";
import { Ago, Button, Card, CopyButton, Empty, Icon, Loaded, Notice, Page } from "../../ui";
import { Shares, Tabs, useTab } from "../../ui";
import { About, Namesakes } from "./about";
import { Events } from "./events";
import { troubleOf, useHealth } from "./health";
import { destinationsOf, type Journey, onePerQueue, type Recipient, tally } from "./journey";
import { ParkedLink, Recipients } from "./recipients";
import { type Knowledge, nowhere, whereIs, whyThere } from "./sentence";
import { looks, summaryOf } from "./state";
import { Track } from "./track";
import { t as shared } from "./words";

const t = words({
  copyLink: ["Copy the link", "Копировать ссылку"],
  missing: ["No message has this id", "Сообщения с таким идентификатором нет"],
  missingText: [
    "It may not have reached the hub yet, or it is too old to be remembered.",
    "Возможно, оно ещё не дошло до хаба или его история уже не хранится.",
  ],
  from: ["from", "от"],
  everyone: ["All recipients", "Все получатели"],
  system: ["What is wrong there", "Что там случилось"],
  views: ["Views of the journey", "Разделы"],
  summary: ["Summary", "Сводка"],
  events: ["All events", "Все события"],
  allHaveIt: ["Every recipient has it.", "Сообщение получили все."],
  listed: [
    "The list below shows who has not got it, and why.",
    "Ниже указано, кто его не получил и почему.",
  ],
  namesakes: counted(
    ["# other message has this id: see below.", "# other messages have this id: see below."],
    [
      "Этот идентификатор есть ещё у # сообщения, см. ниже.",
      "Этот идентификатор есть ещё у # сообщений, см. ниже.",
      "Этот идентификатор есть ещё у # сообщений, см. ниже.",
    ],
  ),
});

/** The answer to "where is it?", in a headline and a line of explanation. */
function verdictOn(recipients: Recipient[], known: Knowledge): [string, string] {
  const [first, second] = recipients;
  if (!first) {
    return [nowhere(known.journey), ""];
  }
  if (!second) {
    return [whereIs(first, known), whyThere(first, known)];
  }
  const summary = summaryOf(recipients);
  if (first.state === "delivered") {
    return [summary, t.allHaveIt];
  }
  const isAlone = second.state === "delivered";
  return [summary, isAlone ? `${whereIs(first, known)} ${whyThere(first, known)}` : t.listed];
}

function Verdict(props: { recipients: Recipient[]; known: Knowledge; isNarrowed: boolean }) {
  const { recipients, known, isNarrowed } = props;
  const [headline, explanation] = verdictOn(recipients, known);
  const [first] = recipients;
  const only = recipients.length === 1 ? first : undefined;
  const { tone, icon } = looks[first?.state ?? "dropped"];
  const isAiling = only?.state !== "delivered" && troubleOf(known.health.get(only?.queue ?? ""));
  const shares = tally(recipients).map(([state, count]) => ({ tone: looks[state].tone, count }));
  return (
    <Card>
      <div class={`verdict tone-${tone}`}>
        <span class="verdict-icon">
          <Icon name={icon} size={22} />
        </span>
        <div class="verdict-text" role="status">
          <h2>{headline}</h2>
          {explanation && <p>{explanation}</p>}
        </div>
        <div class="row">
          {only && <ParkedLink journey={known.journey} recipient={only} />}
          {only && isAiling && (
            <Button small icon="pulse" href={href(path`/systems/${only.queue}`)}>
              {t.system}
            </Button>
          )}
          {isNarrowed && (
            <Button small icon="group" href={hrefWith({ to: null })}>
              {t.everyone}
            </Button>
          )}
        </div>
      </div>
      {recipients.length > 1 && <Shares parts={shares} />}
      <Track recipients={recipients} known={known} />
    </Card>
  );
}

function Story({ id, known }: { id: string; known: Knowledge }) {
  const { journey } = known;
  const [{ to }] = useQuery();
  const tabs = [
    { id: "summary", label: t.summary },
    { id: "events", label: t.events },
  ] as const;
  const tab = useTab(tabs);
  const destinations = destinationsOf(journey);
  const all = onePerQueue(destinations);
  const chosen = all.find(({ queue }) => queue === to);
  return (
    <>
      {journey.note && <Notice tone="warn">{journey.note}</Notice>}
      {journey.others.length > 0 && tab === "summary" && (
        <Notice tone="info">{t.namesakes(journey.others.length)}</Notice>
      )}
      <Verdict recipients={chosen ? [chosen] : all} known={known} isNarrowed={!!chosen} />
      <Tabs
        label={t.views}
        current={tab}
        tabs={tabs.map((each) => ({ ...each, href: hrefWith({ tab: each.id }) }))}
      />
      {tab === "events" ? (
        <Events known={known} queue={chosen?.queue} />
      ) : (
        <>
          {(destinations.length > 1 || destinations[0]?.parts) && (
            <Recipients all={destinations} known={known} />
          )}
          <div class="columns">
            <About known={known} />
            {journey.others.length > 0 && <Namesakes id={id} others={journey.others} />}
          </div>
        </>
      )}
    </>
  );
}

export function JourneyPage({ id }: { id: string }) {
  const [{ sequence }] = useQuery();
  const found = useApi<Journey>(withQuery(path`/journeys/${id}`, { sequence }), { every: POLL_MS });
  const health = useHealth();
  const wordCause = useCauses();
  const journey = found.data;
  const { data_type, object_id, source } = journey ?? {};
  const outline = [data_type, object_id, source && `${t.from} ${source}`].filter(Boolean);
  return (
    <Page
      title={journey?.id === null ? shared.unnamed(journey.sequence) : id}
      crumbs={[{ label: shared.find, href: href("/journeys") }]}
      description={
        journey && (
          <>
            {outline.map((each) => `${each} · `).join("")}
            <Ago at={journey.arrived_at} />
          </>
        )
      }
      actions={<CopyButton text={location.href} caption={t.copyLink} />}
    >
      {found.error?.status === 404 ? (
        <Card>
          <Empty icon="search" title={t.missing}>
            {t.missingText}
          </Empty>
        </Card>
      ) : (
        <Loaded of={found}>
          {(journey) => <Story id={id} known={{ journey, health, wordCause }} />}
        </Loaded>
      )}
    </Page>
  );
}
