// Publishing one message by hand. The answer leads to its journey.
import { useState } from "preact/hooks";
import { api } from "../../../lib/api";
import { useAction } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { href, useQuery } from "../../../lib/router";
import { path } from "../../../lib/url";
import { Button, Card, CheckField, FileField, Form, Notice, NumberField, Page } from "../../../ui";
import { type Pairs, Picker, Segments, TextField } from "../../../ui";
import { toBase64 } from "../../../ui/body/body";
import { blameName } from "../blame";
import { BUS_EXCHANGE, DEFAULT_EXCHANGE, DestinationPicker, exchangePath } from "../names";
import { InVhost, nouns, useVhost, VhostField } from "../names";
import { TableField, tableOf } from "../table_field";

const t = words({
  title: ["Publish a message", "Публикация сообщения"],
  about: [
    "It is a real message: consumers get it like any other.",
    "Это настоящее сообщение: потребители получат его, как любое другое.",
  ],
  publish: ["Publish", "Опубликовать"],
  busHint: [
    "Only a system's own user can publish to the bus.",
    "Публиковать в шину может только пользователь самой системы.",
  ],
  body: ["Body", "Тело"],
  bodyFrom: ["Source of the body", "Откуда взять тело"],
  text: ["Text", "Текст"],
  file: ["File", "Файл"],
  contentType: ["Content type", "Тип содержимого"],
  persistent: ["Keep it on disk", "Хранить на диске"],
  more: ["More properties", "Другие свойства"],
  message_id: ["Message id", "Идентификатор сообщения"],
  random: ["A random one", "Случайный"],
  correlation_id: ["Correlation id", "Идентификатор корреляции"],
  reply_to: ["Reply to", "Куда отвечать"],
  expiration: ["Lifetime, ms", "Срок жизни, мс"],
  priority: ["Priority", "Приоритет"],
  routed: ["Published, and a queue has it.", "Опубликовано и попало в очередь."],
  unrouted: [
    "Published, but it matched no queue.",
    "Опубликовано, но не попало ни в одну очередь.",
  ],
  journey: ["Follow its journey", "Проследить путь"],
  why: ["See the bindings", "Посмотреть привязки"],
});

const CONTENT_TYPES = ["application/json", "application/xml", "text/csv", "text/plain"];
const BUS_HEADERS = ["data-type", "data-action", "destination", "object-id", "version"].map(
  (name) => `x-gmt-${name}`,
);
const TEXT_PROPERTIES = ["message_id", "correlation_id", "reply_to", "expiration"] as const;

type Texts = Partial<Record<(typeof TEXT_PROPERTIES)[number] | "content_type", string>>;

interface Published {
  id: string;
  routed: boolean;
  /** Of the map that shows why it went where it did. */
  map: string;
}

/** `randomUUID` does not exist over plain HTTP. */
function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return `console-${[...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

async function payloadOf(body: string | File) {
  return typeof body === "string"
    ? { payload: body, payload_encoding: "string" }
    : { payload: toBase64(new Uint8Array(await body.arrayBuffer())), payload_encoding: "base64" };
}

function Outcome({ id, routed, map }: Published) {
  const links = (
    <div class="row">
      {!routed && <Button href={map}>{t.why}</Button>}
      <Button icon="journey" href={href(path`/journeys/${id}`)}>
        {t.journey}
      </Button>
    </div>
  );
  return (
    <Notice tone={routed ? "ok" : "warn"}>
      <div class="row spread">
        <p>
          {routed ? t.routed : t.unrouted} <code>{id}</code>
        </p>
        {links}
      </div>
    </Notice>
  );
}

function PublishForm() {
  const vhost = useVhost();
  const [{ exchange = "", key = "" }, setQuery] = useQuery();
  const [source, setSource] = useState<"text" | "file">("text");
  const [text, setText] = useState("");
  const [file, setFile] = useState<File>();
  const [headers, setHeaders] = useState<Pairs>([]);
  const [texts, setTexts] = useState<Texts>({});
  const [priority, setPriority] = useState<number>();
  const [persistent, setPersistent] = useState(true);
  const [published, setPublished] = useState<Published>();
  const publish = useAction(async () => {
    setPublished(undefined);
    // Its id is what finds its journey, so it always has one.
    const id = texts.message_id || randomId();
    const properties = {
      ...Object.fromEntries(Object.entries(texts).filter(([, value]) => value)),
      message_id: id,
      delivery_mode: persistent ? 2 : 1,
      priority,
      headers: tableOf(headers),
    };
    const { routed } = await api
      .post<{ routed: boolean }>(`${exchangePath(vhost, exchange)}/publish`, {
        routing_key: key,
        properties,
        ...(await payloadOf(source === "file" && file ? file : text)),
      })
      .catch(blameName(exchange || DEFAULT_EXCHANGE, "/exchange"));
    const question = { key, headers: new URLSearchParams(headers).toString(), ask: true };
    setPublished({ id, routed, map: href(exchangePath(vhost, exchange), question) });
  });
  const property = (name: keyof Texts) => ({
    pointer: `/properties/${name}`,
    value: texts[name] ?? "",
    onChange: (value: string) => setTexts({ ...texts, [name]: value }),
  });
  const keyField = { value: key, onChange: (value: string) => setQuery({ key: value }) };
  const isBus = vhost === "/" && exchange === BUS_EXCHANGE;
  return (
    <Form onSubmit={publish.run} error={publish.error}>
      <div class="fields">
        <VhostField value={vhost} onChange={(other) => setQuery({ vhost: other })} />
        <DestinationPicker
          vhost={vhost}
          type="exchange"
          placeholder={DEFAULT_EXCHANGE}
          pointer="/exchange"
          hint={isBus && t.busHint}
          value={exchange}
          onChange={(name) => setQuery({ exchange: name })}
        />
        {(exchange || DEFAULT_EXCHANGE) === DEFAULT_EXCHANGE ? (
          <DestinationPicker vhost={vhost} type="queue" pointer="/routing_key" {...keyField} />
        ) : (
          <TextField label={nouns.key} pointer="/routing_key" mono {...keyField} />
        )}
      </div>
      <Segments
        label={t.bodyFrom}
        choices={(["text", "file"] as const).map((id) => ({ id, label: t[id] }))}
        value={source}
        onChange={(chosen) => {
          setSource(chosen);
          setFile(undefined);
        }}
      />
      {source === "text" ? (
        <TextField
          label={t.body}
          pointer="/payload"
          rows={8}
          mono
          value={text}
          onChange={setText}
        />
      ) : (
        <FileField
          label={t.body}
          pointer="/payload"
          onChange={(chosen) => {
            setFile(chosen);
            setTexts({ ...texts, content_type: texts.content_type || chosen?.type });
          }}
        />
      )}
      <Picker label={t.contentType} options={CONTENT_TYPES} {...property("content_type")} />
      <TableField
        of="headers"
        pointer="/properties/headers"
        names={isBus ? BUS_HEADERS : []}
        value={headers}
        onChange={setHeaders}
      />
      <details>
        <summary>{t.more}</summary>
        <div class="fields publish-more">
          {TEXT_PROPERTIES.map((name) => (
            <TextField
              key={name}
              label={t[name]}
              placeholder={name === "message_id" ? t.random : undefined}
              {...property(name)}
            />
          ))}
          <NumberField
            label={t.priority}
            pointer="/properties/priority"
            value={priority}
            onChange={setPriority}
          />
        </div>
      </details>
      <div class="row spread">
        <CheckField label={t.persistent} value={persistent} onChange={setPersistent} />
        <Button submit kind="primary" icon="send" busy={publish.busy}>
          {t.publish}
        </Button>
      </div>
      {published && <Outcome {...published} />}
    </Form>
  );
}

export function Publish() {
  return (
    <Page title={t.title} description={t.about}>
      <InVhost>
        <Card class="publish">
          <PublishForm />
        </Card>
      </InVhost>
    </Page>
  );
}
