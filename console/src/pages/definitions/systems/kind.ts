// The form of a system: who it is, how it gets its messages, and where the bus fetches its own.
import {
  block,
  choice,
  flag,
  type Item,
  itemOf,
  keyed,
  type Kind,
  list,
  more,
  namesFrom,
  oneOf,
  optional,
  repeat,
  section,
  text,
  textOf,
} from "../../../editor";
import { words } from "../../../lib/i18n";
import { common } from "../../../lib/words";
import { COUNTS, deduplicate, description, retryPolicy } from "../bus_fields";
import { endpoint } from "../endpoint";
import { shared } from "../words";
import { publication, recipients, sources } from "./connectors";

export const t = words({
  address: ["Address", "Адрес"],
  userHint: [
    "Who logs in as this system. Connectors need none.",
    "Под ним система входит на шину. Коннекторам он не нужен.",
  ],
  groups: ["Groups", "Группы"],
  timeZone: ["Time zone", "Часовой пояс"],
  mayCommand: ["May command adapters", "Может управлять адаптерами"],
  delivery: ["Delivery", "Доставка"],
  how: ["How it gets messages", "Как получает сообщения"],
  pull: ["Itself, or by an adapter", "Сама или через адаптер"],
  viaPublication: ["At its publication", "Через свою публикацию"],
  endpoint: ["The bus calls its URL", "Шина вызывает её URL"],
  viaConnector: ["Through a connector", "Через коннектор"],
  connector: ["Connector", "Коннектор"],
  failures: ["Retries and pause", "Повторы и пауза"],
  receiptTimeout: ["Time to settle a message", "Срок подтверждения"],
  paused: ["Paused", "Приостановлена"],
  publication: ["Publication", "Публикация"],
  publicationAbout: [
    "The system's own HTTP service with the bus's calls, such as a 1C base publishes.",
    "Собственный HTTP-сервис системы с вызовами шины, например публикация базы 1С.",
  ],
  hasPublication: ["The hub calls its publication", "Хаб вызывает её публикацию"],
  poll: ["Fetch messages from it", "Забирать из неё сообщения"],
  push: ["Deliver messages to it", "Доставлять в неё сообщения"],
  sources: ["Sources", "Источники"],
  sourcesAbout: [
    "Where the bus fetches messages, to send them as this system.",
    "Откуда шина сама забирает сообщения, чтобы отправить их от имени этой системы.",
  ],
  source: ["Source", "Источник"],
  addSource: ["Add a source", "Добавить источник"],
  envelope: ["For items that do not give their own", "Для сообщений без собственного конверта"],
  route: ["Route", "Маршрут"],
  priority: ["Priority", "Приоритет"],
  sourceName: ["Source's name", "Имя источника"],
  alertAfter: ["Alert after failing for", "Оповестить о сбое через"],
  loses: [
    (count: number) => `Its queue goes with it, and so ${common.messages(count)}.`,
    (count: number) => `Вместе с ней удаляется её очередь, а в ней ${common.messages(count)}.`,
  ],
});

const identity = () =>
  section(shared.general, [
    text("address", t.address, { placeholder: "adr:shop:0417" }),
    text("user", shared.user, { hint: t.userHint, suggest: namesFrom("users") }),
    list("groups", t.groups, { suggest: namesFrom("groups?all=true") }),
    description(),
    more([
      text("time_zone", t.timeZone, { suggest: { options: Intl.supportedValuesOf("timeZone") } }),
      deduplicate(),
      flag("may_command", t.mayCommand),
    ]),
  ]);

function delivery(draft: Item) {
  const isPushed = "publication" in draft && itemOf(draft.publication).push !== false;
  return section(t.delivery, [
    oneOf(t.how, [
      { label: isPushed ? t.viaPublication : t.pull, fresh: {} },
      keyed("endpoint", t.endpoint, endpoint()),
      keyed("recipient", t.viaConnector, [oneOf(t.connector, recipients())], { folder: {} }),
    ]),
    block(t.failures, [
      retryPolicy(),
      text("receipt_timeout", t.receiptTimeout, { usual: "1m" }),
      flag("paused", t.paused),
    ]),
  ]);
}

const source = () => [
  oneOf(t.connector, sources()),
  block(t.envelope, [
    text("data_type", shared.dataType),
    text("data_action", shared.dataAction),
    more([
      text("content_type", shared.contentType),
      text("destination", shared.destination),
      text("route", t.route, { suggest: namesFrom("routes") }),
      choice("priority", t.priority, ["", ..."0123456789"]),
      text("name", t.sourceName),
      text("alert_after", t.alertAfter, { usual: "1m" }),
    ]),
  ]),
];

function fields(draft: Item) {
  const ways = (["poll", "push"] as const).map((key) =>
    flag(key, t[key], { on: true, wide: true }),
  );
  const published = optional("publication", t.hasPublication, publication(ways));
  const fetched = repeat("sources", {
    add: { [t.addSource]: { folder: {} } },
    title: (item, place) => `${t.source} ${place} ${textOf(itemOf(item).name)}`.trim(),
    fields: source,
  });
  return [
    identity(),
    delivery(draft),
    section(t.publication, [published], t.publicationAbout),
    section(t.sources, [fetched], t.sourcesAbout),
  ];
}

/** Those that are behind are among the ready ones. */
const held = (shown: Item) =>
  COUNTS.reduce((sum, key) => sum + Number(shown[key]), -Number(shown.messages_behind));

export const kind: Kind = {
  name: "systems",
  api: "systems",
  identity: ["address"],
  fresh: {},
  passing: [...COUNTS, "state", "member_of", "delivery", "connectors", "link"],
  fields,
  consequences: (shown) => held(shown) > 0 && t.loses(held(shown)),
};
