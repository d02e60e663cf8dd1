// The login form. It leaves the link alone, so the reader arrives where they meant to.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../lib/api";
import { useAction } from "../lib/hooks";
import { logIn } from "../lib/session";
import { Button, Card, Form, Notice, TextField, useTitle } from "../ui";
import { LanguageChoice } from "./settings";
import { t } from "./words";

/** `lastUser` is the one whose session has ended. */
export function Login({ lastUser }: { lastUser: string | undefined }) {
  const [username, setUsername] = useState(lastUser ?? "");
  const [password, setPassword] = useState("");
  const submit = useAction(() => logIn(username, password));
  const error = submit.error?.status === 401 ? new ApiError(401, t.wrongLogin) : submit.error;
  const root = useRef<HTMLElement>(null);
  useLayoutEffect(() => root.current?.querySelectorAll("input")[lastUser ? 1 : 0]?.focus(), []);
  useTitle(t.logIn);
  return (
    <main ref={root} class="login">
      <img src="console/icon.svg" alt="" width={48} height={48} />
      <h1>{t.loginTitle}</h1>
      <Card>
        {lastUser && !error && <Notice tone="info">{t.ended}</Notice>}
        <Form onSubmit={submit.run} error={error}>
          <TextField
            label={t.username}
            value={username}
            onChange={setUsername}
            autocomplete="username"
            required
          />
          <TextField
            label={t.password}
            value={password}
            onChange={setPassword}
            type="password"
            autocomplete="current-password"
            required
          />
          <Button submit kind="primary" busy={submit.busy}>
            {t.logIn}
          </Button>
        </Form>
      </Card>
      <LanguageChoice />
    </main>
  );
}
