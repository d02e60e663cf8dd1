// The fields of each connector, as a recipient and as a source (docs/connectors.md).
import {
  type Case,
  choice,
  custom,
  type Fields,
  flag,
  keyed,
  list,
  more,
  number,
  oneOf,
  optional,
  pairs,
  repeat,
  secret,
  text,
  textOf,
} from "../../../editor";
import { TextField } from "../../../ui";
import { ENVELOPE_FIELDS } from "../bus_fields";
import { endpoint, pace, server, timeout } from "../endpoint";
import { shared } from "../words";
import { t } from "./connector_words";

const required = { required: true };
const lines = { rows: 3, wide: true };

const pollEvery = (usual: string) => text("poll_every", shared.pollEvery, { usual });
const maxAnswer = () => text("max_answer", t.maxAnswer, { usual: "64MiB" });
const folder = () => text("path", shared.path, { ...required, wide: true, hint: t.folderHint });
const program = () => text("name", t.programName, { ...required, hint: t.programHint });
const heartbeat = () => text("heartbeat", t.heartbeat, { usual: "30s" });

const ODATA_URL = "https://erp.example/base/odata/standard.odata";
const SOAP_URL = "https://wms.example/ws/orders";
const AMQP_URL = "amqps://rabbit.example/vhost";

export function publication(own: Fields = []): Fields {
  const polling = more([
    pollEvery("1s"),
    text("health_every", t.healthEvery, { usual: "30s" }),
    flag("parallel_polls", t.parallelPolls),
  ]);
  return endpoint([...own, polling], "http://erp.example/base/hs/bus");
}

function database(own: Fields, rare: Fields): Fields {
  const modes = ["", "disable", "prefer", "require", "verify-ca", "verify-full"];
  return [
    text("host", t.host, required),
    number("port", t.port, { usual: "5432" }),
    text("database", t.database, required),
    text("user", t.databaseUser, required),
    secret("password", shared.password),
    choice("ssl_mode", t.sslMode, modes),
    ...own,
    more([...rare, timeout(), text("ca", shared.authorities, lines)]),
  ];
}

/** Not a `list`, since one value may be wanted twice and its place is its number. */
const parameters = () =>
  repeat("parameters", {
    compact: true,
    add: { [t.addParameter]: "" },
    title: (_, place) => `${t.parameter} $${place}`,
    fields: () => [
      custom((slot) => (
        <TextField
          label={`$${Number(slot.path.at(-1)) + 1}`}
          placeholder={t.parameterExample}
          pointer={slot.pointer}
          value={textOf(slot.value)}
          onChange={slot.set}
        />
      )),
    ],
  });

function soap(own: Fields, rare: Fields): Fields {
  const security = [
    text("ws_user", t.wsUser),
    secret("ws_password", t.wsPassword),
    flag("ws_digest", t.wsDigest),
  ];
  return endpoint(
    [
      choice("version", t.version, ["1.1", "1.2"], { usual: "1.1" }),
      text("action", t.action),
      ...own,
      more([...rare, ...security, text("header", t.header, lines)]),
    ],
    SOAP_URL,
  );
}

export function recipients(): Case[] {
  const template = (usual?: string) => ({ usual, hint: t.template });
  const fileName = text("name", t.fileName, {
    ...template("{data-type}-{message-id}{extension}"),
    wide: true,
  });
  const statement = text("statement", t.statement, { ...required, ...lines });
  const writing = [
    text("entity", t.entity, template("{data-type}")),
    more([
      list("key", t.registerKey),
      flag("operational", t.operational),
      pairs("actions", t.actions, { nameLabel: shared.dataAction }),
    ]),
  ];
  const reply = optional("reply", t.reply, [
    text("data_type", shared.dataType, { usual: "{data-type}-response" }),
    text("data_action", shared.dataAction, { usual: "{data-action}" }),
    text("destination", shared.destination, { usual: "{source}", empty: "" }),
  ]);
  const reports = flag("reports", t.reports);
  const letter = [
    text("from", t.from, required),
    list("to", t.to, required),
    text("subject", t.subject, template("{data-type} {data-action}")),
    text("attachment", t.attachment),
    text("text", t.letter, lines),
  ];
  const starttls = flag("starttls", t.starttls, { on: true });
  const publishing = [
    text("exchange", shared.exchange, { placeholder: shared.defaultExchange }),
    text("routing_key", shared.routingKey, { ...template("{data-type}"), empty: "" }),
  ];
  return [
    keyed("folder", t.folder, [folder(), fileName, more([timeout()])]),
    keyed("program", t.program, [program(), more([timeout(), ...pace("1")])]),
    keyed("postgresql", "PostgreSQL", database([statement, parameters()], pace("1"))),
    keyed("odata", t.odata, endpoint(writing, ODATA_URL)),
    keyed("soap", "SOAP", soap([reply], [text("request", t.request, lines), reports])),
    keyed("mail", t.mail, server("smtp://mail.example", letter, [starttls, ...pace("1")])),
    keyed("amqp", t.amqp, server(AMQP_URL, publishing, [heartbeat(), ...pace("256")])),
  ];
}

function folderSource(): Fields {
  return [
    folder(),
    list("match", t.match, { placeholder: "*.xml" }),
    text("done", t.done, { placeholder: t.deleted }),
    more([
      choice("order", t.order, { time: t.oldest, name: t.byName }, { usual: "time" }),
      text("settle", t.settle, { usual: "2s" }),
      pollEvery("1s"),
      text("refused", t.refused, { usual: "refused" }),
      timeout(),
    ]),
  ];
}

function outbox(): Fields {
  const columns = pairs("columns", t.columns, {
    nameLabel: shared.envelopeField,
    valueLabel: t.column,
    suggest: ENVELOPE_FIELDS,
  });
  const table = [
    text("table", t.table, required),
    text("key", t.keyColumn, { usual: "id" }),
    text("body", t.bodyColumn, { usual: "body" }),
    columns,
  ];
  return database(table, [
    text("mark", t.markColumn, { placeholder: t.deleted }),
    text("error", t.errorColumn),
    text("listen", t.listen),
    pollEvery("1s"),
  ]);
}

function odataSource(): Fields {
  const plan = [
    text("plan", t.plan, required),
    text("node", t.node, required),
    choice("format", shared.format, ["json", "atom"], { usual: "json" }),
  ];
  const entity = [
    text("entity", t.entity, required),
    text("by", t.by, { usual: "DataVersion" }),
    text("filter", "$filter", { placeholder: "Posted eq true" }),
    number("page_size", t.pageSize),
  ];
  const reads = oneOf(t.reads, [
    { label: t.plan, fresh: { plan: "" }, also: ["node", "format"], fields: plan },
    { label: t.entity, fresh: { entity: "" }, also: ["by", "filter", "page_size"], fields: entity },
  ]);
  return endpoint([reads, more([pollEvery("10s"), maxAnswer()])], ODATA_URL);
}

function soapSource(): Fields {
  const confirm = optional("confirm", t.confirm, [
    text("action", t.confirmAction),
    text("request", t.confirmRequest, { ...required, ...lines }),
  ]);
  const own = [
    text("request", t.request, { ...required, ...lines }),
    text("items", t.items, { usual: "*" }),
    text("id", t.id),
    text("object_id", t.objectId),
    confirm,
  ];
  return soap(own, [pollEvery("1m"), maxAnswer()]);
}

export function sources(): Case[] {
  const consuming = [
    heartbeat(),
    number("prefetch", t.prefetch, { usual: "1000" }),
    flag("trust_ids", t.trustIds, { on: true }),
  ];
  return [
    keyed("folder", t.folder, folderSource()),
    keyed("program", t.program, [program()]),
    keyed("postgresql", "PostgreSQL", outbox()),
    keyed("odata", t.odata, odataSource()),
    keyed("soap", "SOAP", soapSource()),
    keyed("amqp", t.amqp, server(AMQP_URL, [text("queue", t.queue, required)], consuming)),
    keyed("publication", t.publication, publication()),
  ];
}
