// Importing a definitions file, with the variables and the files that it needs.
import { useMemo, useState } from "preact/hooks";
import { exactly, isItem, type Json, type Report } from "../../../editor";
import { atLine } from "../../../editor/draft";
import { FileButton, textOfFile } from "../../../editor/file_button";
import { t as editor } from "../../../editor/words";
import { readYaml } from "../../../editor/yaml";
import { api, ApiError, toApiError } from "../../../lib/api";
import { useAction } from "../../../lib/hooks";
import { href, navigate } from "../../../lib/router";
import {
  Badge,
  Button,
  Card,
  CheckField,
  FieldGroup,
  Form,
  pointerTo,
  TextField,
} from "../../../ui";
import { type Plan, PlanDialog, planOf } from "../plan";
import { fillIn, needsOf } from "./outside";
import { definitionsUrl, Scope } from "./scope";
import { t } from "./words";

/** A text area with more than this makes every keystroke on the page slow. */
const LONGEST_SHOWN = 300_000;

type Given = ReadonlyMap<string, string>;

function parseJson(text: string): Json | undefined {
  try {
    return exactly.parse(text);
  } catch {
    return undefined;
  }
}

/** The reader of YAML sees JSON too, for what JSON.parse lets pass: a key that is given twice. */
function readDocument(text: string) {
  const json = parseJson(text);
  const { value = null, mistake } = readYaml(text);
  const isJson = json !== undefined;
  const { line, reason } = mistake ?? { line: 1, reason: editor.notAnObject };
  return {
    isJson,
    value: json ?? value,
    mistake: isItem(value) ? undefined : editor.atLine(line, reason),
    ...needsOf(json ?? value, !isJson),
  };
}

interface NeedsProps {
  names: string[];
  given: Given;
  onChange: (change: (given: Given) => Given) => void;
}

const withValue = (name: string, value: string) => (given: Given) =>
  new Map(given).set(name, value);

function Variables({ names, given, onChange }: NeedsProps) {
  return (
    <FieldGroup label={t.variables}>
      <div class="fields">
        {names.map((name) => (
          <TextField
            key={name}
            {...{ label: name, required: true, type: "password", autocomplete: "new-password" }}
            value={given.get(name) ?? ""}
            onChange={(typed) => onChange(withValue(name, typed))}
          />
        ))}
      </div>
    </FieldGroup>
  );
}

function Files({ names, given, onChange }: NeedsProps) {
  return names.map((name) => (
    <FieldGroup key={name} label={name} pointer={pointerTo("/files", name)}>
      <div class="row">
        <FileButton
          about={name}
          onFile={async (file) => onChange(withValue(name, await textOfFile(file)))}
        />
        {given.has(name) && <Badge tone="ok">{t.chosen}</Badge>}
      </div>
    </FieldGroup>
  ));
}

export function Import() {
  const [{ text, name }, setSource] = useState({ text: "", name: "" });
  const [variables, setVariables] = useState<Given>(new Map());
  const [files, setFiles] = useState<Given>(new Map());
  const [vhost, setVhost] = useState("");
  const [prune, setPrune] = useState(false);
  const [plan, setPlan] = useState<Plan>();
  const read = useMemo(() => readDocument(text), [text]);

  const review = useAction(async () => {
    if (read.mistake) {
      throw new ApiError(400, read.mistake, "/text");
    }
    const missing = read.files.find((one) => !files.has(one));
    if (missing) {
      throw new ApiError(400, t.missingFile, pointerTo("/files", missing));
    }
    const document = fillIn(read.value, {
      variable: read.isJson ? undefined : (one) => variables.get(one) ?? "",
      file: (one) => files.get(one) ?? "",
    });
    const send = (dry_run: boolean) =>
      api.post<Report>(definitionsUrl(vhost), document, {
        ...exactly,
        query: { dry_run, prune, report: true },
      });
    try {
      setPlan(await planOf(send));
    } catch (error) {
      throw atLine(toApiError(error), text);
    }
  });
  const take = async (file: File) => setSource({ text: await textOfFile(file), name: file.name });
  return (
    <Card
      title={t.import}
      description={t.importAbout}
      actions={<FileButton about={t.text} onFile={take} />}
    >
      <Form onSubmit={review.run} error={review.error}>
        {text.length > LONGEST_SHOWN ? (
          <FieldGroup label={t.text} pointer="/text">
            <p>{`${name || t.text} ${t.tooLong}`}</p>
          </FieldGroup>
        ) : (
          <TextField
            {...{ label: t.text, pointer: "/text", rows: 12, mono: true, required: true }}
            value={text}
            onChange={(typed) => setSource({ text: typed, name: "" })}
          />
        )}
        {read.variables.length > 0 && (
          <Variables names={read.variables} given={variables} onChange={setVariables} />
        )}
        <Files names={read.files} given={files} onChange={setFiles} />
        <div class="fields">
          <Scope value={vhost} onChange={setVhost} />
        </div>
        <CheckField label={t.prune} hint={t.pruneHint} value={prune} onChange={setPrune} />
        <div>
          <Button submit kind="primary" busy={review.busy}>
            {t.review}
          </Button>
        </div>
      </Form>
      {plan && (
        <PlanDialog
          {...{ plan, title: t.question, action: t.apply, done: t.applied }}
          onDone={() => navigate(href("/history"))}
          onClose={() => setPlan(undefined)}
        />
      )}
    </Card>
  );
}
