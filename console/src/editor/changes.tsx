// What a save, an import or a version changes, as the lines of each definition in YAML.
import "./changes.css";
import { diffLines } from "diff";
import { useMemo, useState } from "preact/hooks";
import { wordFor } from "../lib/i18n";
import { Badge, Button, Notice } from "../ui";
import { itemFrom } from "./exact";
import { inOrderOf, isBlank, isItem, type Json, memberOf, type Value } from "./json";
import type { Change, Report } from "./kind";
import { kindNames, t } from "./words";
import { toYaml } from "./yaml";

const CONTEXT_LINES = 3;
const AT_FIRST = 20;
const tones = { add: "ok", change: "info", remove: "bad" } as const;

/** Without the keys that are empty on both sides, which are most of those of a new definition. */
function linesOf(item: Value, other: Value): string {
  if (!isItem(item)) {
    return "";
  }
  const tells = ([key, value]: [string, Json]) => !isBlank(value) || !isBlank(memberOf(other, key));
  return toYaml(Object.fromEntries(Object.entries(item).filter(tells)));
}

/** The broker may give the same keys in another order, which is a change only within steps. */
function aligned(model: Value, value: Json): Json {
  if (Array.isArray(value)) {
    return value.map((one, at) => aligned(memberOf(model, at), one));
  }
  if (!isItem(value)) {
    return value;
  }
  return itemFrom(
    Object.entries(inOrderOf(model, value)).map(([key, one]) => [
      key,
      key === "steps" ? one : aligned(memberOf(model, key), one),
    ]),
  );
}

function Unchanged({ text, isFirst, isLast }: { text: string; isFirst: boolean; isLast: boolean }) {
  const [isOpen, setOpen] = useState(false);
  const lines = text.split(/(?<=\n)/);
  const head = isFirst ? 0 : CONTEXT_LINES;
  const tail = lines.length - (isLast ? 0 : CONTEXT_LINES);
  if (isOpen || tail - head < CONTEXT_LINES) {
    return <span>{text}</span>;
  }
  return (
    <>
      <span>{lines.slice(0, head)}</span>
      <button type="button" onClick={() => setOpen(true)}>
        {t.sameLines(tail - head)}
      </button>
      <span>{lines.slice(tail)}</span>
    </>
  );
}

export function Difference({ before, after }: Pick<Change, "before" | "after">) {
  const parts = useMemo(() => {
    const [was, is] = [linesOf(before, after), linesOf(after && aligned(before, after), before)];
    // Two long texts with little in common would take minutes to compare.
    const whole = [
      { value: was, removed: true, added: false },
      { value: is, removed: false, added: true },
    ];
    return diffLines(was, is, { timeout: 200 }) ?? whole;
  }, [before, after]);
  return (
    <div class="difference mono">
      {parts.map(({ value, added, removed }, index) => {
        const Mark = added ? "ins" : "del";
        return added || removed ? (
          value.split(/(?<=\n)/).map((line, at) => <Mark key={`${index} ${at}`}>{line}</Mark>)
        ) : (
          <Unchanged
            key={index}
            text={value}
            isFirst={!index}
            isLast={index === parts.length - 1}
          />
        );
      })}
    </div>
  );
}

export function ChangeName({ action, kind, name }: Pick<Change, "action" | "kind" | "name">) {
  return (
    <div class="row">
      <Badge
        tone={tones[action]}
        icon={action === "add" ? "plus" : action === "change" ? "edit" : "trash"}
      >
        {t[action]}
      </Badge>
      <span class="muted">{wordFor(kindNames, kind)}</span>
      <strong class="change-name">{name}</strong>
    </div>
  );
}

/** `brief` leaves out the lines. */
export function Changes({ changes, ignored = [], brief }: Report & { brief?: boolean }) {
  const [count, setCount] = useState(AT_FIRST);
  return (
    <div class={brief ? "stack tight" : "stack"}>
      {ignored.length > 0 && (
        <Notice tone="warn">
          {t.ignored} {ignored.join("; ")}
        </Notice>
      )}
      {changes.slice(0, count).map((change, index) => (
        <div key={index} class="stack tight">
          <ChangeName {...change} />
          {!brief && <Difference {...change} />}
        </div>
      ))}
      {changes.length > count && (
        <div>
          <Button onClick={() => setCount(count + 5 * AT_FIRST)}>
            {t.showMore(changes.length - count)}
          </Button>
        </div>
      )}
    </div>
  );
}
