// Buckets: who may write and read their files, how long those are kept, and where.
import {
  choice,
  type Field,
  keyed,
  more,
  number,
  oneOf,
  secret,
  section,
  text,
} from "../../editor";
import { formatDuration } from "../../lib/format";
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Button, Card, type Column, ServerList } from "../../ui";
import { description, systemsList } from "./bus_fields";
import { timeout } from "./endpoint";
import { parseSpanMs } from "./retries/stages";
import { Described, editLink, type Subject, Tags } from "./subject";
import { shared } from "./words";

const t = words({
  title: ["Buckets", "Бакеты"],
  about: [
    "What is too large for a message is stored in a bucket, and the message carries its link.",
    "То, что велико для сообщения, хранится в бакете, а в сообщении передаётся ссылка.",
  ],
  create: ["New bucket", "Новый бакет"],
  none: ["No buckets yet", "Бакетов пока нет"],
  files: ["Files", "Файлы"],
  access: ["Access", "Доступ"],
  writers: ["Writers", "Кто записывает"],
  readers: ["Readers", "Кто читает"],
  notify: ["Told of changes", "Кого оповещать"],
  lifetime: ["Lifetime", "Срок хранения"],
  lifetimeAbout: [
    "It runs from a file's last replacement. A file stays while a message still names it.",
    "Считается от последней замены файла. Пока на файл ссылается сообщение, он не удаляется.",
  ],
  keep: ["Keep files", "Хранить файлы"],
  forEver: ["For ever", "Бессрочно"],
  forDays: ["For some days", "Заданное число дней"],
  forTime: ["For another time", "Другое время"],
  days: ["Days", "Дней"],
  maxSize: ["Largest file", "Наибольший файл"],
  sizeHint: ["Such as 2GiB", "Например, 2GiB"],
  storage: ["Storage", "Хранилище"],
  place: ["Where files are", "Где лежат файлы"],
  local: ["On the hub's disk", "На диске хаба"],
  endpoint: ["S3 address", "Адрес S3"],
  bucket: ["S3 bucket", "Бакет в S3"],
  prefix: ["Prefix", "Префикс"],
  prefixHint: [
    "All that is below it counts as this bucket's, and expires.",
    "Всё под ним относится к этому бакету и удаляется по сроку.",
  ],
  accessKey: ["Access key", "Ключ доступа"],
  secretKey: ["Secret key", "Секретный ключ"],
  region: ["Region", "Регион"],
  style: ["Addressing", "Адресация"],
  publicEndpoint: ["S3 address for clients", "Адрес S3 для клиентов"],
  signedFor: ["A signed link lasts", "Срок подписанной ссылки"],
  pollHint: ["Or off", "Или off"],
  eventsToken: ["Token of MinIO's notifications", "Токен уведомлений MinIO"],
  consequences: [
    "Its files keep their space, and are there again when a bucket of this name is.",
    "Файлы останутся занимать место и вернутся вместе с бакетом того же имени.",
  ],
});

interface Bucket {
  name: string;
  description: string;
  writers: string[];
  readers: string[];
  keep_days?: number;
  keep?: string;
  s3?: { bucket: string };
}

function lifetimeOf({ keep, keep_days }: Bucket): string {
  const span = keep_days ? `${keep_days}d` : keep;
  return span ? formatDuration(parseSpanMs(span)) : t.forEver;
}

const filesHref = (name: string) => href(path`/files/${name}`);

const columns = (): Column<Bucket>[] => [
  {
    title: common.name,
    field: "name",
    cell: ({ name, description }) => (
      <Described description={description}>{editLink("/buckets", name)}</Described>
    ),
  },
  { title: t.writers, cell: (bucket) => <Tags names={bucket.writers} /> },
  { title: t.readers, cell: (bucket) => <Tags names={bucket.readers} /> },
  { title: t.lifetime, cell: lifetimeOf },
  { title: t.storage, minor: true, cell: ({ s3 }) => (s3 ? `S3: ${s3.bucket}` : t.local) },
  {
    title: shared.actions,
    controls: true,
    cell: ({ name }) => (
      <Button
        small
        kind="quiet"
        icon="folder"
        label={`${t.files}: ${name}`}
        href={filesHref(name)}
      />
    ),
  },
];

const required = { required: true };

/** How to reach a store, with `own` among the rarer fields. */
export const s3Fields = (prefixHint?: string, own: Field[] = []) => [
  text("endpoint", t.endpoint, { ...required, placeholder: "https://s3.example:9000" }),
  text("bucket", t.bucket, required),
  text("access_key", t.accessKey, required),
  secret("secret_key", t.secretKey),
  text("prefix", t.prefix, { hint: prefixHint }),
  more([
    text("region", t.region, { usual: "us-east-1" }),
    choice("style", t.style, ["path", "virtual-host"], { usual: "path" }),
    timeout(),
    ...own,
    text("ca", shared.authorities, { rows: 3, wide: true }),
  ]),
];

const s3 = () =>
  s3Fields(t.prefixHint, [
    text("public_endpoint", t.publicEndpoint),
    text("signed_for", t.signedFor, { usual: "5m" }),
    text("poll", shared.pollEvery, { usual: "30s", hint: t.pollHint }),
    secret("events_token", t.eventsToken),
  ]);

function fields() {
  const days = number("keep_days", t.days, required);
  const time = text("keep", common.time, required);
  const lifetime = oneOf(t.keep, [
    { label: t.forEver, fresh: {} },
    { label: t.forDays, fresh: { keep_days: 30 }, fields: [days] },
    { label: t.forTime, fresh: { keep: "12h" }, fields: [time] },
  ]);
  const access = (["writers", "readers", "notify"] as const).map((key) => systemsList(key, t[key]));
  return [
    section(shared.general, [
      text("name", common.name),
      text("max_size", t.maxSize, { hint: t.sizeHint, placeholder: shared.noLimit }),
      description(),
    ]),
    section(t.access, access, shared.systemsHint),
    section(t.lifetime, [lifetime], t.lifetimeAbout),
    section(t.storage, [oneOf(t.place, [{ label: t.local, fresh: {} }, keyed("s3", "S3", s3())])]),
  ];
}

export const buckets: Subject = {
  ...{ path: "/buckets", icon: "storage", order: 70, needs: "administrator", words: t },
  kind: {
    ...{ name: "buckets", api: "buckets", identity: ["name"], fresh: {}, fields },
    consequences: () => t.consequences,
  },
  actions: (name) => (
    <Button icon="folder" href={filesHref(name)}>
      {t.files}
    </Button>
  ),
  List: ({ empty }) => (
    <Card flush>
      <ServerList
        label={t.title}
        source="/buckets"
        columns={columns()}
        sort="name"
        rowKey={(bucket) => bucket.name}
        empty={empty}
      />
    </Card>
  ),
};
