// The versions of the definitions: who changed what, and going back to one.
import { useState } from "preact/hooks";
import { type Change, ChangeName, Changes, exactly, type Report } from "../../editor";
import type { Version } from "../../editor/past";
import { t as editor } from "../../editor/words";
import { api } from "../../lib/api";
import { POLL_MS, useAction, useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { href, navigate } from "../../lib/router";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import {
  Button,
  Card,
  type Column,
  Empty,
  ErrorNotice,
  Loaded,
  LocalList,
  Page,
  Time,
} from "../../ui";
import { type Plan, PlanDialog, planOf } from "./plan";
import { shared } from "./words";

export const t = words({
  title: ["History", "История"],
  about: [
    "Every change of the definitions is a version. The last 100 are kept.",
    "Каждое изменение определений — это версия. Хранятся последние 100.",
  ],
  none: ["Nothing has been changed yet", "Изменений пока не было"],
  version: ["Version", "Версия"],
  change: ["Change", "Что изменилось"],
  more: [(count: string) => `and ${count} more`, (count: string) => `и ещё ${count}`],
  filter: ["Name or user", "Имя или пользователь"],
  before: ["Go back to before it", "Вернуть, как было до неё"],
  after: ["Go back to this version", "Вернуться к этой версии"],
  question: [
    (version: number) => `Undo version ${version} and all after it?`,
    (version: number) => `Отменить версию ${version} и все следующие?`,
  ],
  restore: ["Restore", "Восстановить"],
  restored: ["Restored, as a new version", "Восстановлено новой версией"],
});

/** The broker words it as "change systems adr:erp:main, and 2 more". */
function Summary({ summary }: Version) {
  const [, action, kind = "", name = "", more] =
    /^(add|change|remove) (\w+) (.*?)(?:, and (\d+) more)?$/s.exec(summary) ?? [];
  return action ? (
    <div class="row">
      <ChangeName action={action as Change["action"]} {...{ kind, name }} />
      {more && <span class="muted">{t.more(more)}</span>}
    </div>
  ) : (
    <>{summary}</>
  );
}

const columns = (): Column<Version>[] => [
  {
    title: t.version,
    field: "version",
    cell: ({ version }) => <a href={href(`/history/${version}`)}>{editor.version(version)}</a>,
  },
  { title: t.change, cell: Summary, prose: true },
  { title: shared.user, field: "user" },
  { title: common.time, field: "timestamp", cell: ({ timestamp }) => <Time at={timestamp} /> },
];

export function History() {
  const versions = useApi<Version[]>("/definitions-history", { every: POLL_MS });
  return (
    <Page title={t.title} description={t.about}>
      <Card flush>
        <Loaded of={versions}>
          {(rows) => (
            <LocalList
              label={t.title}
              {...{ rows, columns: columns(), filter: t.filter, sort: "-version" }}
              text={({ summary, user }) => `${summary} ${user}`}
              rowKey={({ version }) => version}
              empty={<Empty icon="history" title={t.none} />}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

export function VersionPage(props: { version: string }) {
  const number = Number(props.version);
  const shown = useApi<Version>(path`/definitions-history/${props.version}`, exactly);
  const [asked, setAsked] = useState<{ plan: Plan; target: number }>();
  const ask = useAction(async (target: number) => {
    const url = `/definitions-history/${target}/restore`;
    const plan = await planOf((dry_run) =>
      api.post<Report>(url, {}, { ...exactly, query: { dry_run } }),
    );
    setAsked({ plan, target });
  });
  const { data } = shown;
  const actions = data && (
    <>
      <Button icon="history" onClick={() => ask.run(number - 1)}>
        {t.before}
      </Button>
      <Button onClick={() => ask.run(number)}>{t.after}</Button>
    </>
  );
  const description = data && (
    <>
      {data.user} · <Time at={data.timestamp} />
    </>
  );
  return (
    <Page
      title={`${t.version} ${props.version}`}
      crumbs={[{ label: t.title, href: href("/history") }]}
      {...{ actions, description }}
    >
      <ErrorNotice error={ask.error} />
      <Card>
        <Loaded of={shown}>{({ changes }) => <Changes changes={changes} />}</Loaded>
      </Card>
      {asked && (
        <PlanDialog
          {...{ plan: asked.plan, action: t.restore, done: t.restored }}
          title={t.question(asked.target + 1)}
          onDone={() => navigate(href("/history"))}
          onClose={() => setAsked(undefined)}
        />
      )}
    </Page>
  );
}
