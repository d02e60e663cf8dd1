// Silences: making one, and the list of those in force.
import { useState } from "preact/hooks";
import { api } from "../../lib/api";
import { formatDuration } from "../../lib/format";
import { words } from "../../lib/i18n";
import { can } from "../../lib/session";
import {
  Button,
  Card,
  type Column,
  confirm,
  Empty,
  FormDialog,
  SelectField,
  ServerList,
  TextField,
  Time,
} from "../../ui";
import { useKinds } from "./kinds";
import { t as shared } from "./words";

const t = words({
  title: ["Silence alerts", "Заглушить оповещения"],
  about: [
    "They still fire and are listed here, but nobody is told of them.",
    "Они по-прежнему срабатывают и видны здесь, но никому не отправляются.",
  ],
  anyKind: ["Any alert", "Любое оповещение"],
  anything: ["Anything", "Любой"],
  subjectHint: [
    "A system, a queue or a node. It may have *, or be group:NAME.",
    "Система, очередь или узел. Можно использовать * или group:ИМЯ.",
  ],
  span: ["For", "На срок"],
  comment: ["Why", "Причина"],
  until: ["Until", "До"],
  user: ["By", "Кто"],
  done: ["Silenced", "Заглушено"],
  end: ["End the silence", "Снова оповещать"],
  endText: [
    "What it covers is sent now, if that is still open.",
    "Всё, что ещё открыто, будет отправлено сейчас.",
  ],
  none: ["Nothing is silenced", "Ничего не заглушено"],
});

export interface Scope {
  kind: string;
  subject: string;
}

interface Silence extends Scope {
  id: number;
  comment: string;
  user: string;
  until: number;
}

const HOURS = [1, 4, 12, 24, 72, 168, 720];
const HOUR_MS = 3_600_000;

export function SilenceDialog({ of, onClose }: { of: Scope; onClose: () => void }) {
  const { all, titleOf } = useKinds();
  const [draft, setDraft] = useState({
    kind: of.kind,
    subject: of.subject,
    for: "1h",
    comment: "",
  });
  const bound = (key: keyof typeof draft) => ({
    pointer: `/${key}`,
    value: draft[key],
    onChange: (value: string) => setDraft({ ...draft, [key]: value }),
  });
  const kinds = all.map(({ kind }) => ({ value: kind, label: titleOf(kind) }));
  const spans = HOURS.map((one) => ({ value: `${one}h`, label: formatDuration(one * HOUR_MS) }));
  return (
    <FormDialog
      {...{ title: t.title, action: shared.silence, done: t.done, onClose }}
      run={() => api.post("/silences", draft)}
    >
      <p class="muted">{t.about}</p>
      <SelectField
        {...bound("kind")}
        label={shared.alert}
        options={[{ value: "", label: t.anyKind }, ...kinds]}
      />
      <TextField
        {...bound("subject")}
        label={shared.subject}
        hint={t.subjectHint}
        placeholder={t.anything}
      />
      <SelectField {...bound("for")} label={t.span} options={spans} />
      <TextField {...bound("comment")} label={t.comment} />
    </FormDialog>
  );
}

function EndButton({ id }: Silence) {
  const run = () => api.delete(`/silences/${id}`);
  return (
    can("monitoring") && (
      <Button small onClick={() => confirm({ title: t.end, text: t.endText, action: t.end, run })}>
        {t.end}
      </Button>
    )
  );
}

export function Silences() {
  const { titleOf } = useKinds();
  const columns: Column<Silence>[] = [
    { title: shared.alert, field: "kind", cell: ({ kind }) => (kind ? titleOf(kind) : t.anyKind) },
    { title: shared.subject, field: "subject", cell: ({ subject }) => subject || t.anything },
    { title: t.until, field: "until", cell: ({ until }) => <Time at={until} /> },
    { title: t.user, field: "user", minor: true },
    { title: t.comment, field: "comment", prose: true, minor: true },
    { title: shared.actions, cell: EndButton },
  ];
  return (
    <Card flush>
      <ServerList
        label={shared.silences}
        source="/silences"
        columns={columns}
        rowKey={({ id }) => id}
        filter={false}
        empty={<Empty icon="bell" title={t.none} />}
      />
    </Card>
  );
}
