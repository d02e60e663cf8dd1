// Sends an adapter a command: one program, one call, or any steps written as XML.
import { useState } from "preact/hooks";
import { api } from "../../lib/api";
import { useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { FormDialog, Loaded, Notice, Segments, SelectField, TextField } from "../../ui";
import { adapterPath } from "./adapter";

export const t = words({
  title: ["Send a command", "Отправить команду"],
  send: ["Send", "Отправить"],
  sent: ["The command is sent", "Команда отправлена"],
  kind: ["Kind of command", "Вид команды"],
  os: ["Program", "Программа"],
  rest: ["Call", "Вызов"],
  xml: ["Steps in XML", "Шаги в XML"],
  program: ["Name of the program", "Имя программы"],
  programHint: [
    "One of those under [commands] in the adapter’s file.",
    "Одно из имён в разделе [commands] файла адаптера.",
  ],
  method: ["Method", "Метод"],
  path: ["Path", "Путь"],
  pathHint: ["Below the publication’s address.", "Относительно адреса публикации."],
  body: ["Body", "Тело"],
  steps: ["Steps", "Шаги"],
  source: ["In the name of", "От имени"],
  sourceHint: ["That system gets the result too.", "Эта система тоже получит результат."],
  noSource: [
    "No system may send commands. Allow that in a system’s definition first.",
    "Ни одной системе не разрешено отправлять команды. Сначала разрешите это в описании системы.",
  ],
  blocks: [
    "The adapter takes no new messages until the command has succeeded.",
    "Адаптер не принимает новые сообщения, пока команда не выполнится успешно.",
  ],
});

const KINDS = ["os", "rest", "xml"] as const;
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

function commandOf(step: string, attributes: Record<string, string>, body = ""): string {
  const xml = document.implementation.createDocument(null, "commands");
  const element = xml.documentElement.appendChild(xml.createElement(step));
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  if (body) {
    element.appendChild(xml.createElement("body")).textContent = body;
  }
  return new XMLSerializer().serializeToString(xml);
}

export function CommandForm({ address, onClose }: { address: string; onClose: () => void }) {
  const systems = useApi<{ address: string; may_command: boolean }[]>(
    "/systems?columns=address,may_command",
  );
  const sources = systems.data?.flatMap((each) => (each.may_command ? each.address : [])) ?? [];
  const [kind, setKind] = useState<(typeof KINDS)[number]>("os");
  const [draft, setDraft] = useState({
    source: "",
    name: "",
    method: "GET",
    path: "/",
    body: "",
    xml: '<commands>\n  <os name=""/>\n</commands>',
  });
  const bind = (name: keyof typeof draft) => ({
    value: draft[name],
    onChange: (value: string) => setDraft((last) => ({ ...last, [name]: value })),
  });
  const source = draft.source || (sources[0] ?? "");
  const hasBody = draft.method !== "GET";
  const bodies = {
    os: () => commandOf("os", { name: draft.name }),
    rest: () =>
      commandOf(
        "rest",
        { "url-path": draft.path, method: draft.method },
        hasBody ? draft.body : "",
      ),
    xml: () => draft.xml,
  };
  return (
    <FormDialog
      title={t.title}
      action={t.send}
      done={t.sent}
      disabled={!source}
      onClose={onClose}
      run={() => api.post(`${adapterPath(address)}/commands`, { source, body: bodies[kind]() })}
    >
      <p class="muted">{t.blocks}</p>
      <Segments
        label={t.kind}
        choices={KINDS.map((id) => ({ id, label: t[id] }))}
        value={kind}
        onChange={setKind}
      />
      {kind === "os" && (
        <TextField
          label={t.program}
          hint={t.programHint}
          pointer="/body"
          required
          {...bind("name")}
        />
      )}
      {kind === "rest" && (
        <>
          <div class="fields">
            <SelectField label={t.method} options={METHODS} {...bind("method")} />
            <TextField
              label={t.path}
              hint={t.pathHint}
              pointer="/body"
              required
              {...bind("path")}
            />
          </div>
          {hasBody && <TextField label={t.body} rows={4} mono {...bind("body")} />}
        </>
      )}
      {kind === "xml" && (
        <TextField label={t.steps} pointer="/body" rows={7} mono required {...bind("xml")} />
      )}
      <Loaded of={systems}>
        {() =>
          source ? (
            <SelectField
              label={t.source}
              hint={t.sourceHint}
              pointer="/source"
              options={sources}
              {...bind("source")}
              value={source}
            />
          ) : (
            <Notice tone="warn">{t.noSource}</Notice>
          )
        }
      </Loaded>
    </FormDialog>
  );
}
