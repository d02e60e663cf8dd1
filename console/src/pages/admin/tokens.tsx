// Tokens: one's own, or for an administrator everyone's.
import { useState } from "preact/hooks";
import { api } from "../../lib/api";
import { formatDate } from "../../lib/format";
import { useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { hrefWith, useQuery } from "../../lib/router";
import { can } from "../../lib/session";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Ago, Badge, Button, Card, type Column, confirm, Empty, Loaded } from "../../ui";
import { LocalList, Page, Time } from "../../ui";
import { Issuing, issuingWords } from "./issuing";
import { SELDOM, userHref } from "./parts";
import { titles } from "./words";

const t = words({
  about: [
    "A token stands in for its user's password in a script, and has the same rights.",
    "Токен заменяет пароль пользователя в скриптах и даёт те же права.",
  ],
  filter: ["Name, user or id", "Имя, пользователь или код"],
  id: ["Id", "Код"],
  created: ["Issued", "Выдан"],
  expires: ["Expires", "Истекает"],
  expired: ["Expired on", "Истёк"],
  none: ["No tokens", "Токенов нет"],
  only: [(user: string) => `Only those of ${user}`, (user: string) => `Только у ${user}`],
  everyones: ["Show everyone's", "Показать все"],
  revoke: ["Revoke", "Отозвать"],
  revokeTitle: ["Revoke the token?", "Отозвать токен?"],
  revokeText: [
    ({ name, user }: Token) =>
      `“${name}” of ${user} will stop working, and connections that use it will close.`,
    ({ name, user }: Token) =>
      `Токен «${name}» пользователя ${user} перестанет действовать, а его подключения закроются.`,
  ],
  revoked: ["The token is revoked", "Токен отозван"],
});

interface Token {
  id: string;
  user: string;
  name: string;
  created_at: number;
  expires_at: number | null;
}

function Expiry({ expires_at: at }: Token) {
  if (at === null) {
    return <span class="muted">{common.never}</span>;
  }
  return at > Date.now() ? (
    <Ago at={at} />
  ) : (
    <Badge tone="bad">{`${t.expired} ${formatDate(at)}`}</Badge>
  );
}

function Revoke(token: Token) {
  const ask = () =>
    confirm({
      title: t.revokeTitle,
      text: t.revokeText(token),
      action: t.revoke,
      danger: true,
      done: t.revoked,
      run: () => api.delete(path`/tokens/${token.id}`),
    });
  return (
    <Button small label={`${t.revoke}: ${token.name}`} onClick={ask}>
      {t.revoke}
    </Button>
  );
}

const columns = (): Column<Token>[] => [
  { title: common.name, field: "name" },
  {
    title: titles.user,
    field: "user",
    cell: ({ user }) => (can("administrator") ? <a href={userHref(user)}>{user}</a> : user),
  },
  { title: t.id, cell: ({ id }) => <code>{id}</code>, minor: true },
  { title: t.created, field: "created_at", cell: (token) => <Time at={token.created_at} /> },
  { title: t.expires, field: "expires_at", cell: Expiry },
  { title: t.revoke, controls: true, cell: Revoke },
];

export function Tokens() {
  const [{ user }] = useQuery();
  const [isIssuing, setIssuing] = useState(false);
  const tokens = useApi<Token[]>("/tokens", SELDOM);
  const issue = (
    <Button kind="primary" icon="plus" onClick={() => setIssuing(true)}>
      {issuingWords.title}
    </Button>
  );
  const narrowing = user && (
    <>
      <span class="muted">{t.only(user)}</span>
      <Button small href={hrefWith({ user: null, page: null })}>
        {t.everyones}
      </Button>
    </>
  );
  return (
    <Page title={titles.tokens} description={t.about} actions={issue}>
      <Card flush>
        <Loaded of={tokens}>
          {(all) => (
            <LocalList
              label={titles.tokens}
              columns={columns()}
              rows={all.filter((token) => !user || token.user === user)}
              rowKey={(token) => token.id}
              text={(token) => [token.name, token.user, token.id].join("\n")}
              filter={t.filter}
              toolbar={narrowing}
              sort="-created_at"
              empty={<Empty icon="key" title={t.none} />}
            />
          )}
        </Loaded>
      </Card>
      {isIssuing && <Issuing owner={user} onClose={() => setIssuing(false)} />}
    </Page>
  );
}
