// Issues the token that enrols one adapter, and shows the command to run at the site.
import { useState } from "preact/hooks";
import { api, ApiError, toApiError } from "../../lib/api";
import { formatDateTime } from "../../lib/format";
import { useAction } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { common } from "../../lib/words";
import { Button, CopyButton, Dialog, Form, Notice, Picker, TextField } from "../../ui";
import { partNames } from "../overview/words";
import { adapterPath, terms } from "./adapter";

const t = words({
  systemHint: [
    "It must be defined, with a user.",
    "Она должна быть описана, и у неё должен быть пользователь.",
  ],
  noSystem: ["There is no such system.", "Такой системы нет."],
  urls: ["Addresses of the hub", "Адреса хаба"],
  urlsHint: [
    "As the site reaches it, one on a line, the preferred first.",
    "Так, как они видны с площадки: по одному в строке, основной первым.",
  ],
  publication: ["Address of the publication", "Адрес публикации"],
  publicationHint: [
    "The system’s own HTTP service, if it has one.",
    "Собственный HTTP-сервис системы, если он есть.",
  ],
  life: ["The token lasts", "Срок действия токена"],
  lifeHint: [
    "Such as 30m, 24h or 7d; 90 days at most.",
    "Например, 30m, 24h или 7d; не более 90 дней.",
  ],
  issue: ["Issue a token", "Выдать токен"],
  run: [
    (time: string) =>
      `Run this at the site before ${time}. It enrols one adapter, and is not shown again.`,
    (time: string) =>
      `Выполните это на площадке до ${time}. Команда одноразовая и больше не будет показана.`,
  ],
  plain: [
    "Over http, the token and the credential cross the network in the clear.",
    "По http токен и пароль передаются по сети открыто.",
  ],
  copy: ["Copy the command", "Копировать команду"],
});

interface Invitation {
  url: string;
  expires_at: number;
}

function Instructions({ url, expires_at }: Invitation) {
  const quoted = `'${url.replaceAll("'", "'\\''")}'`;
  const command = `waybill adapter --data waybill-data --config adapter.toml --enrol ${quoted}`;
  return (
    <>
      <p>{t.run(formatDateTime(expires_at))}</p>
      <pre>{command}</pre>
      {url.startsWith("http:") && <Notice tone="warn">{t.plain}</Notice>}
      <div class="row end">
        <CopyButton text={command} caption={t.copy} />
      </div>
    </>
  );
}

/** Without an `address`, it asks for the system. */
export function Enrolment(props: { address?: string; onClose: () => void }) {
  const [address, setAddress] = useState(props.address ?? "");
  const [urls, setUrls] = useState(new URL(".", location.href).href.replace(/\/$/, ""));
  const [publication, setPublication] = useState("");
  const [life, setLife] = useState("24h");
  const [invitation, setInvitation] = useState<Invitation>();
  const issue = useAction(async () => {
    const body = {
      urls: urls.split(/\s+/).filter(Boolean),
      publication: publication || undefined,
      expires_in: life,
    };
    try {
      setInvitation(await api.post<Invitation>(`${adapterPath(address)}/enrol`, body));
    } catch (error) {
      throw toApiError(error).status === 404 ? new ApiError(404, t.noSystem, "/address") : error;
    }
  });
  return (
    <Dialog title={terms.enrol} onClose={props.onClose}>
      {invitation ? (
        <Instructions {...invitation} />
      ) : (
        <Form onSubmit={issue.run} error={issue.error}>
          <Picker
            label={partNames.system}
            hint={t.systemHint}
            pointer="/address"
            source="/systems"
            nameField="address"
            value={address}
            onChange={setAddress}
            disabled={props.address !== undefined}
            required
          />
          <TextField
            label={t.urls}
            hint={t.urlsHint}
            pointer="/urls"
            rows={2}
            value={urls}
            onChange={setUrls}
            required
          />
          <TextField
            label={t.publication}
            hint={t.publicationHint}
            pointer="/publication"
            value={publication}
            onChange={setPublication}
          />
          <TextField
            label={t.life}
            hint={t.lifeHint}
            pointer="/expires_in"
            value={life}
            onChange={setLife}
            required
          />
          <div class="dialog-buttons row end">
            <Button onClick={props.onClose}>{common.cancel}</Button>
            <Button submit kind="primary" busy={issue.busy}>
              {t.issue}
            </Button>
          </div>
        </Form>
      )}
    </Dialog>
  );
}
