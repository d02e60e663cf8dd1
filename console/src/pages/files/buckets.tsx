// The buckets, as the way to their files.
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { path } from "../../lib/url";
import { Button, Card, type Column, Empty, Page, ServerList } from "../../ui";

export const t = words({
  files: ["Files", "Файлы"],
  about: [
    "What is too large for a message goes into a bucket, and the message carries its link.",
    "Всё, что слишком велико для сообщения, кладётся в бакет, а сообщение несёт ссылку.",
  ],
  bucket: ["Bucket", "Бакет"],
  description: ["Description", "Описание"],
  place: ["Kept in", "Где хранится"],
  disk: ["The hub’s disk", "Диск хаба"],
  define: ["Set up buckets", "Настроить бакеты"],
  none: ["There are no buckets yet", "Бакетов пока нет"],
});

interface Bucket {
  name: string;
  description?: string;
  s3?: { bucket: string };
}

export function BucketsPage() {
  const columns: Column<Bucket>[] = [
    {
      title: t.bucket,
      field: "name",
      cell: ({ name }) => <a href={href(path`/files/${name}`)}>{name}</a>,
    },
    { title: t.description, field: "description", sortable: false },
    { title: t.place, cell: ({ s3 }) => (s3 ? `S3: ${s3.bucket}` : t.disk) },
  ];
  return (
    <Page
      title={t.files}
      description={t.about}
      actions={
        <Button icon="settings" href={href("/buckets")}>
          {t.define}
        </Button>
      }
    >
      <Card flush>
        <ServerList
          label={t.files}
          source="/buckets"
          columns={columns}
          rowKey={({ name }) => name}
          empty={<Empty icon="folder" title={t.none} />}
        />
      </Card>
    </Page>
  );
}
