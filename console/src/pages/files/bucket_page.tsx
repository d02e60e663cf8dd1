// The files of one bucket, in the order of their keys.
import { useState } from "preact/hooks";
import { api } from "../../lib/api";
import { formatSize } from "../../lib/format";
import { POLL_MS, useApi, useDebounced } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { href, hrefWith, useQuery } from "../../lib/router";
import { path, withQuery } from "../../lib/url";
import { common } from "../../lib/words";
import {
  Button,
  Card,
  type Column,
  confirm,
  CopyButton,
  Empty,
  Loaded,
  Page,
  SearchBox,
  Table,
  Time,
} from "../../ui";
import { t as buckets } from "./buckets";
import { filePath, t as upload, Upload } from "./upload";

const t = words({
  prefix: ["Keys that start with", "Начало ключа"],
  size: ["Size", "Размер"],
  stored: ["Stored", "Сохранён"],
  writer: ["By", "Кем"],
  actions: ["Actions", "Действия"],
  download: ["Download", "Скачать"],
  link: ["Copy the link", "Копировать ссылку"],
  deleteText: [
    "Its link stops working, even if a message still names it. This cannot be undone.",
    "Ссылка на него перестанет работать, даже если она есть в сообщениях. Отменить это нельзя.",
  ],
  deleted: ["The file is deleted", "Файл удалён"],
  none: ["This bucket has no files", "В этом бакете нет файлов"],
  noMatch: ["No key starts so", "Таких ключей нет"],
  first: ["Back to the start", "К началу"],
  next: ["Next page", "Следующая страница"],
});

const PAGE_SIZE = 50;

interface StoredFile {
  key: string;
  link: string;
  size: number;
  content_type: string;
  stored_at: number;
  writer: string | null;
}

function Controls({ bucket, file: { key, link } }: { bucket: string; file: StoredFile }) {
  const remove = () =>
    confirm({
      title: `${common.delete}: ${key}`,
      text: t.deleteText,
      action: common.delete,
      danger: true,
      run: () => api.delete(filePath(bucket, key)),
      done: t.deleted,
    });
  return (
    <div class="row">
      <Button
        kind="quiet"
        small
        icon="download"
        label={`${t.download}: ${key}`}
        href={`api${filePath(bucket, key)}/content`}
      />
      <CopyButton text={link} label={`${t.link}: ${key}`} />
      <Button kind="quiet" small icon="trash" label={`${common.delete}: ${key}`} onClick={remove} />
    </div>
  );
}

const columnsOf = (bucket: string): Column<StoredFile>[] => [
  { title: upload.key, field: "key" },
  { title: t.size, numeric: true, cell: ({ size }) => formatSize(size) },
  { title: common.type, field: "content_type", minor: true },
  { title: t.stored, cell: ({ stored_at }) => <Time at={stored_at} /> },
  { title: t.writer, field: "writer" },
  { title: t.actions, controls: true, cell: (file) => <Controls {...{ bucket, file }} /> },
];

export function BucketPage({ bucket }: { bucket: string }) {
  const [{ prefix = "", after }, setQuery] = useQuery();
  const [uploading, setUploading] = useState(false);
  const listed = useApi<{ files: StoredFile[]; next: string | null }>(
    withQuery(path`/buckets/${bucket}/files`, {
      prefix: useDebounced(prefix),
      after,
      limit: PAGE_SIZE,
    }),
    { every: POLL_MS },
  );
  return (
    <Page
      title={bucket}
      crumbs={[{ label: buckets.files, href: href("/files") }]}
      actions={
        listed.data && (
          <Button kind="primary" icon="upload" onClick={() => setUploading(true)}>
            {upload.title}
          </Button>
        )
      }
    >
      <Card flush>
        <div class="table-bar row">
          <SearchBox
            label={t.prefix}
            value={prefix}
            onChange={(text) => setQuery({ prefix: text, after: null })}
          />
        </div>
        <Loaded of={listed}>
          {({ files, next }) => (
            <>
              {files.length > 0 ? (
                <Table
                  label={buckets.files}
                  columns={columnsOf(bucket)}
                  rows={files}
                  rowKey={({ key }) => key}
                />
              ) : (
                <Empty icon="file" title={prefix || after ? t.noMatch : t.none} />
              )}
              {(next ?? after) && (
                <div class="table-footer row end">
                  {after && (
                    <Button small kind="quiet" href={hrefWith({ after: null })}>
                      {t.first}
                    </Button>
                  )}
                  {next && (
                    <Button small icon="chevronRight" href={hrefWith({ after: next })}>
                      {t.next}
                    </Button>
                  )}
                </div>
              )}
            </>
          )}
        </Loaded>
      </Card>
      {uploading && (
        <Upload
          bucket={bucket}
          folder={prefix.replace(/[^/]*$/, "")}
          onClose={() => setUploading(false)}
        />
      )}
    </Page>
  );
}
