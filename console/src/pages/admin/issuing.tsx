// Issuing a token. Its secret lives only in this dialog, as the broker keeps just a hash.
import { useState } from "preact/hooks";
import { api } from "../../lib/api";
import { words } from "../../lib/i18n";
import { can, session } from "../../lib/session";
import { common } from "../../lib/words";
import { Button, CopyButton, Dialog, FormDialog, Notice, Picker } from "../../ui";
import { SelectField, TextField } from "../../ui";
import { titles } from "./words";

export const issuingWords = words({
  title: ["New token", "Новый токен"],
  issue: ["Issue", "Выдать"],
  nameHint: [
    "What will use it, such as “monitoring”.",
    "Для чего он нужен, например «мониторинг».",
  ],
  life: ["Valid for", "Срок действия"],
  issued: ["The token is issued", "Токен выдан"],
  once: [
    "Copy it now. It is shown only this once.",
    "Скопируйте его сейчас: больше он показан не будет.",
  ],
  use: [
    "Send it as “Authorization: Bearer TOKEN”, or as an AMQP password.",
    "Передавайте его в заголовке «Authorization: Bearer ТОКЕН» или как пароль AMQP.",
  ],
  copy: ["Copy", "Копировать"],
  done: ["Done", "Готово"],
});
const t = issuingWords;

const lives = words({
  "1d": ["A day", "Сутки"],
  "30d": ["30 days", "30 дней"],
  "90d": ["90 days", "90 дней"],
  "365d": ["A year", "Год"],
  "": ["Until it is revoked", "Пока не отозван"],
});

function Secret({ token, onClose }: { token: string; onClose: () => void }) {
  return (
    <Dialog title={t.issued} onClose={onClose}>
      <Notice tone="warn">{t.once}</Notice>
      <pre class="token-secret">{token}</pre>
      <p class="muted">{t.use}</p>
      <div class="dialog-buttons row end">
        <CopyButton text={token} caption={t.copy} />
        <Button kind="primary" onClick={onClose}>
          {t.done}
        </Button>
      </div>
    </Dialog>
  );
}

export function Issuing({ owner, onClose }: { owner?: string; onClose: () => void }) {
  const [name, setName] = useState("");
  const [user, setUser] = useState(owner ?? session.value.user?.name ?? "");
  const [life, setLife] = useState("90d");
  // The form closes itself once it has worked, and must not take the secret with it.
  const [outcome] = useState<{ token?: string }>({});
  const [isShown, setShown] = useState(false);
  const issue = async () => {
    const body = { name, user, expires_in: life || undefined };
    outcome.token = (await api.post<{ token: string }>("/tokens", body)).token;
  };
  if (isShown && outcome.token) {
    return <Secret token={outcome.token} onClose={onClose} />;
  }
  return (
    <FormDialog
      title={t.title}
      action={t.issue}
      run={issue}
      onClose={() => (outcome.token ? setShown(true) : onClose())}
    >
      <TextField
        label={common.name}
        hint={t.nameHint}
        pointer="/name"
        required
        value={name}
        onChange={setName}
      />
      {can("administrator") && (
        <Picker
          label={titles.user}
          source="/users"
          pointer="/user"
          required
          value={user}
          onChange={setUser}
        />
      )}
      <SelectField
        label={t.life}
        pointer="/expires_in"
        options={Object.entries(lives).map(([value, label]) => ({ value, label }))}
        value={life}
        onChange={setLife}
      />
    </FormDialog>
  );
}
