// A live view of what is published to an exchange or enters a queue.
import { useMemo, useState } from "preact/hooks";
import { formatCount, formatExactTime, formatSize } from "../../../lib/format";
import { useDebounced } from "../../../lib/hooks";
import { counted, words } from "../../../lib/i18n";
import { href, navigate, useQuery } from "../../../lib/router";
import { path, withQuery } from "../../../lib/url";
import { common } from "../../../lib/words";
import { Badge, Button, Card, Empty, Facts, Failed, Form, Icon, Loading } from "../../../ui";
import { Notice, Page, SearchBox, Segments } from "../../../ui";
import { bodyOfMessage } from "../../../ui/body/body";
import { BodyPreview } from "../../../ui/body/preview";
import { MessageProperties } from "../../../ui/body/properties";
import { BUS_EXCHANGE, DEFAULT_EXCHANGE, destinationPath, DestinationPicker } from "../names";
import { type DestinationType, InVhost, nouns, QueueLink, useVhost, VhostField } from "../names";
import { type Feed, type TailMessage, useFeed } from "./feed";

const t = words({
  about: [
    "Watch messages as they pass. Nothing is bound, and consumers lose nothing.",
    "Сообщения видны по мере поступления. Лента ничего не привязывает и не забирает.",
  ],
  what: ["What to watch", "За чем следить"],
  watch: ["Watch", "Следить"],
  choose: ["Choose an exchange or a queue", "Выберите обменник или очередь"],
  watchBus: ["Watch the bus", "Следить за шиной"],
  filter: ["The key contains", "Ключ содержит"],
  live: ["Live", "Идёт"],
  paused: ["Paused", "Пауза"],
  pause: ["Pause", "Приостановить"],
  resume: ["Resume", "Продолжить"],
  waiting: counted(["# new", "# new"], ["# новое", "# новых", "# новых"]),
  missed: counted(
    ["# message was too quick to show.", "# messages were too quick to show."],
    [
      "Лента пропустила # сообщение.",
      "Лента пропустила # сообщения.",
      "Лента пропустила # сообщений.",
    ],
  ),
  quiet: ["Waiting for messages", "Ждём сообщений"],
  quietText: ["They show from now on, newest first.", "Новые будут появляться сверху."],
  noKey: ["no key", "без ключа"],
  unrouted: ["No queue", "Без очереди"],
  queues: ["Queues", "Очереди"],
  others: ["and", "и ещё"],
  journey: ["Follow its journey", "Проследить путь"],
});

const SNIPPET = 200;

/** A message on the bus has no key, and is known by its type. */
function subjectOf({ routing_key, properties }: TailMessage): string {
  const headers = Object.entries(properties.headers ?? {});
  const type = headers.find(([name]) => name.endsWith("data-type"))?.[1];
  return routing_key || (typeof type === "string" ? type : t.noKey);
}

function Contents({ vhost, message }: { vhost: string; message: TailMessage }) {
  const { queues, queue_count: count } = message;
  const body = useMemo(() => bodyOfMessage(message), [message]);
  const links = count > 0 && (
    <span class="row">
      {queues.map((name) => (
        <QueueLink key={name} vhost={vhost} name={name} />
      ))}
      {count > queues.length && `${t.others} ${formatCount(count - queues.length)}`}
    </span>
  );
  return (
    <div class="tail-contents">
      <div class="stack">
        <Facts
          items={[
            [nouns.exchange, message.exchange || DEFAULT_EXCHANGE],
            [nouns.key, message.routing_key],
            [nouns.user, message.user],
            [t.queues, links],
          ]}
        />
        <MessageProperties properties={message.properties} />
        <div>
          <Button icon="journey" href={href(path`/journeys/${message.journey}`)}>
            {t.journey}
          </Button>
        </div>
      </div>
      <BodyPreview body={body} />
    </div>
  );
}

function Line(props: { vhost: string; message: TailMessage; onOpen: () => void }) {
  const { message } = props;
  const [open, setOpen] = useState(false);
  const isText = message.payload_encoding === "string";
  const toggle = () => {
    setOpen(!open);
    if (!open) {
      props.onOpen();
    }
  };
  return (
    <li>
      <button type="button" class="tail-line" aria-expanded={open} onClick={toggle}>
        <Icon name={open ? "chevronDown" : "chevronRight"} />
        <span class="muted">{formatExactTime(message.arrived_at)}</span>
        <strong>{subjectOf(message)}</strong>
        <span class="tail-user muted">{message.user}</span>
        <span class="tail-snippet">
          {message.queue_count === 0 && <Badge tone="warn">{t.unrouted}</Badge>}{" "}
          <code>
            {isText ? message.payload.slice(0, SNIPPET) : message.properties.content_type}
          </code>
        </span>
        <span class="tail-size muted">{formatSize(message.payload_bytes)}</span>
      </button>
      {open && <Contents {...props} />}
    </li>
  );
}

function Stream({ vhost, url }: { vhost: string; url: string }) {
  const [feed, restart] = useFeed(url);
  // A pause stops only the view. The reading goes on, so that nothing is lost meanwhile.
  const [frozen, setFrozen] = useState<Feed>();
  const { messages, missed } = frozen ?? feed;
  if (!feed.started) {
    return feed.error ? <Failed error={feed.error} retry={restart} /> : <Loading />;
  }
  return (
    <>
      <div class="table-bar row">
        <Button
          icon={frozen ? "play" : "pause"}
          onClick={() => setFrozen(frozen ? undefined : feed)}
        >
          {frozen ? t.resume : t.pause}
        </Button>
        {!feed.error && (
          <Badge tone={frozen ? "neutral" : "ok"} icon={frozen ? "pause" : "pulse"}>
            {frozen ? t.paused : t.live}
            {frozen && feed.seen > frozen.seen && `, ${t.waiting(feed.seen - frozen.seen)}`}
          </Badge>
        )}
        {missed > 0 && <span class="muted">{t.missed(missed)}</span>}
      </div>
      {feed.error && (
        <div class="table-bar">
          <Notice tone="bad" action={<Button onClick={restart}>{common.tryAgain}</Button>}>
            {feed.error.message}
          </Notice>
        </div>
      )}
      {messages.length === 0 ? (
        <Empty icon="pulse" title={t.quiet}>
          {t.quietText}
        </Empty>
      ) : (
        <ol class="tail plain-list" aria-label={nouns.tail}>
          {messages.map((message) => (
            <Line
              key={message.number}
              {...{ vhost, message }}
              onOpen={() => setFrozen(frozen ?? feed)}
            />
          ))}
        </ol>
      )}
    </>
  );
}

function Chooser(watched: { vhost: string; type: DestinationType; name: string }) {
  const { vhost } = watched;
  const [type, setType] = useState(watched.type);
  const [name, setName] = useState(watched.name);
  const watch = (chosen: string) => navigate(href("/tail", { vhost, [type]: chosen }));
  return (
    <Form onSubmit={() => watch(name)} class="chooser">
      <VhostField value={vhost} onChange={(other) => navigate(href("/tail", { vhost: other }))} />
      <Segments
        label={t.what}
        choices={(["exchange", "queue"] as const).map((id) => ({ id, label: nouns[id] }))}
        value={type}
        onChange={(other) => {
          setType(other);
          setName("");
        }}
      />
      <DestinationPicker
        {...{ vhost, type }}
        hideLabel
        placeholder={nouns[type]}
        required
        value={name}
        onChange={setName}
        onPick={watch}
      />
      <Button submit>{t.watch}</Button>
    </Form>
  );
}

export function Tail() {
  const vhost = useVhost();
  const [query, setQuery] = useQuery();
  const type = query.queue ? "queue" : "exchange";
  const name = query[type] ?? "";
  const target = destinationPath(vhost, type, name);
  const url = withQuery(`${target}/tail`, { routing_key: useDebounced(query.key) });
  const filter = (
    <SearchBox label={t.filter} value={query.key ?? ""} onChange={(key) => setQuery({ key })} />
  );
  const bus = vhost === "/" && (
    <Button href={href("/tail", { exchange: BUS_EXCHANGE })}>{t.watchBus}</Button>
  );
  return (
    <Page title={nouns.tail} description={t.about}>
      <InVhost>
        <Chooser key={target + name} {...{ vhost, type, name }} />
        {name ? (
          <Card title={<a href={href(target)}>{name}</a>} actions={filter} flush>
            <Stream key={url} vhost={vhost} url={url} />
          </Card>
        ) : (
          <Card>
            <Empty icon="pulse" title={t.choose} action={bus} />
          </Card>
        )}
      </InVhost>
    </Page>
  );
}
