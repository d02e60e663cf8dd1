// A sample, and what the bus would make of it as it is typed: by a draft, or by all the routes.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { isBlank, type Item, textOf } from "../../../editor";
import { bodyOfFile, FileButton } from "../../../editor/file_button";
import { api, type ApiError, toApiError } from "../../../lib/api";
import { formatSize } from "../../../lib/format";
import { useAction } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { common } from "../../../lib/words";
import {
  Button,
  Card,
  ErrorNotice,
  Notice,
  type Pairs,
  PairsField,
  pairsToObject,
  Picker,
  TextField,
} from "../../../ui";
import { toBase64 } from "../../../ui/body/body";
import { ADDRESSES } from "../bus_fields";
import { shared } from "../words";
import { Outcome, type Rehearsal } from "./outcome";

export const t = words({
  preview: ["Preview", "Предпросмотр"],
  trial: ["Try a message", "Пробное сообщение"],
  about: [
    "It follows what you type. Nothing is sent.",
    "Обновляется на ходу. Ничего не отправляется.",
  ],
  sample: ["Sample", "Образец"],
  example: ["Paste XML, JSON or CSV", "Вставьте XML, JSON или CSV"],
  envelope: ["Envelope", "Конверт"],
  byRoute: ["As the route wants", "По условиям маршрута"],
  headers: ["Other headers", "Другие заголовки"],
  unfinished: ["The route cannot run yet:", "Маршрут пока не готов:"],
  call: ["Run once with real calls", "Выполнить с настоящими вызовами"],
});

const PAUSE_MS = 250;

interface Sample {
  text: string;
  /** As bytes, since its character set is part of what is tried. */
  file?: { name: string; size: number; base64: string };
  source: string;
  data_type: string;
  data_action: string;
  headers: Pairs;
}

/** Steps can be tried before the route has a name or a recipient. */
function runnable(route: Item): Item {
  const to = isBlank(route.to) ? ["group:-"] : (route.to ?? null);
  return { ...route, name: textOf(route.name) || "draft", to };
}

function requestOf({ text, file, headers, ...envelope }: Sample, route?: Item) {
  if (route ? !text && !file : !envelope.source) {
    return undefined;
  }
  return {
    ...Object.fromEntries(Object.entries(envelope).filter(([, value]) => value)),
    ...(file ? { body_base64: file.base64 } : { body: text }),
    headers: pairsToObject(headers),
    route: route && runnable(route),
  };
}

/** The last good answer stays while a half-typed field makes the route invalid. */
function useRehearsal(request: object | undefined) {
  const [state, setState] = useState<{ rehearsal?: Rehearsal; error?: ApiError }>({});
  useLayoutEffect(() => {
    if (!request) {
      return setState({});
    }
    const controller = new AbortController();
    const { signal } = controller;
    const ask = () =>
      void api.post<Rehearsal>("/route-tests", request, { signal }).then(
        (rehearsal) => signal.aborted || setState({ rehearsal }),
        (error) => signal.aborted || setState((last) => ({ ...last, error: toApiError(error) })),
      );
    const timer = setTimeout(ask, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [request]);
  // A call reaches a real service, so it is never made by a keystroke.
  const calling = useAction(async () => {
    setState({ rehearsal: await api.post<Rehearsal>("/route-tests", { ...request, call: true }) });
  });
  return { ...state, calling };
}

interface SampleProps {
  sample: Sample;
  change: (changes: Partial<Sample>) => void;
}

function Body({ sample: { text, file }, change }: SampleProps) {
  const take = async (chosen: File) => {
    const { bytes, size } = await bodyOfFile(chosen);
    change({ file: { name: chosen.name, size, base64: toBase64(bytes) } });
  };
  return file ? (
    <div class="row">
      <strong class="change-name">{file.name}</strong>
      <span class="muted grow">{formatSize(file.size)}</span>
      <Button small icon="close" onClick={() => change({ file: undefined })}>
        {common.remove}
      </Button>
    </div>
  ) : (
    <div class="editor-cell">
      <TextField
        {...{ mono: true, rows: 6, label: t.sample, placeholder: t.example }}
        value={text}
        onChange={(typed) => change({ text: typed })}
      />
      <FileButton about={t.sample} onFile={take} />
    </div>
  );
}

function Envelope({ sample, change, placeholder }: SampleProps & { placeholder?: string }) {
  const bind = (key: "source" | "data_type" | "data_action") => ({
    placeholder,
    value: sample[key],
    onChange: (typed: string) => change({ [key]: typed }),
  });
  return (
    <div class="stack tight">
      <div class="fields">
        <Picker label={shared.source} {...ADDRESSES} {...bind("source")} />
        <TextField label={shared.dataType} {...bind("data_type")} />
        <TextField label={shared.dataAction} {...bind("data_action")} />
      </div>
      <PairsField
        label={t.headers}
        names={["Content-Type"]}
        value={sample.headers}
        onChange={(headers) => change({ headers })}
      />
    </div>
  );
}

export function Preview({ route }: { route?: Item }) {
  const [sample, setSample] = useState<Sample>({
    ...{ text: "", source: "", data_type: "", headers: [] },
    data_action: route ? "" : "update",
  });
  const change = (changes: Partial<Sample>) => setSample((last) => ({ ...last, ...changes }));
  const request = useMemo(() => requestOf(sample, route), [sample, route]);
  const { rehearsal, error, calling } = useRehearsal(request);
  const hasCalls = rehearsal?.legs.some((leg) => leg.steps.some((step) => step.name === "call"));
  return (
    <Card title={route ? t.preview : t.trial} description={t.about}>
      {!route && <Envelope {...{ sample, change }} />}
      <Body {...{ sample, change }} />
      {route && (
        <details>
          <summary>{t.envelope}</summary>
          <Envelope {...{ sample, change }} placeholder={t.byRoute} />
        </details>
      )}
      {error && (
        <Notice tone="warn">
          {error.field?.startsWith("/route") && t.unfinished} {error.message}
        </Notice>
      )}
      {rehearsal && <Outcome {...rehearsal} isDraft={!!route} />}
      {hasCalls && (
        <div>
          <Button icon="play" busy={calling.busy} onClick={calling.run}>
            {t.call}
          </Button>
        </div>
      )}
      <ErrorNotice error={calling.error} />
    </Card>
  );
}
