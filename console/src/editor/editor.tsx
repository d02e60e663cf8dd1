// The page that edits one definition of any kind: as a form or as text, with its history.
import "./editor.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { classes } from "../lib/classes";
import { useApi } from "../lib/hooks";
import { useQuery } from "../lib/router";
import { can } from "../lib/session";
import { common } from "../lib/words";
import {
  Button,
  Card,
  Form,
  FormDialog,
  Loaded,
  Notice,
  Page,
  Tabs,
  TextField,
  toast,
} from "../ui";
import { Changes } from "./changes";
import { Conflict } from "./conflict";
import { atField, atLine, type Draft, textOfDraft, useDraft } from "./draft";
import { exactly } from "./exact";
import { FieldList, Identity } from "./field";
import { type Item, itemOf, type Value } from "./json";
import { idOf, type Kind, type Saved, savedOf, urlOf } from "./kind";
import { Past } from "./past";
import { Removal } from "./removal";
import { dashed, Slot } from "./slot";
import { leaveUnasked, useUnsavedWarning } from "./unsaved";
import { t } from "./words";

export interface EditorProps {
  kind: Kind;
  /** The values of its identity. Undefined for a new one. */
  id?: string[];
  /** What a new one has besides its kind's `fresh`. */
  start?: Item;
  title: string;
  /** Where Cancel, saving and deleting lead. */
  back: string;
  /** Where saving leads instead. */
  savedTo?: (item: Item) => string;
  crumbs?: { label: string; href: string }[];
  /** Further buttons at the top. */
  actions?: ComponentChildren;
  /** For a user who may only look. */
  readOnly?: boolean;
}

function FormView({ kind, draft }: { kind: Kind; draft: Draft }) {
  const isNew = !draft.saved;
  const slot = new Slot(draft.item, draft.saved?.item, (item: Value) => draft.edit(itemOf(item)));
  return (
    <Identity.Provider value={{ pointers: kind.identity.map((key) => `/${dashed(key)}`), isNew }}>
      <FieldList fields={kind.fields(draft.item, isNew)} slot={slot} />
    </Identity.Provider>
  );
}

function TextView({ draft }: { draft: Draft }) {
  const text = textOfDraft(draft);
  return (
    <Card>
      <TextField
        mono
        label={t.yaml}
        pointer="/text"
        rows={Math.min(Math.max(text.split("\n").length + 1, 10), 30)}
        error={draft.mistake}
        value={text}
        onChange={draft.editText}
      />
    </Card>
  );
}

function Dialogs({ draft, back }: { draft: Draft; back: string }) {
  const { report, theirs, saved } = draft;
  const onClose = () => draft.update({ report: undefined, theirs: undefined });
  if (theirs && saved) {
    const onMerged = (item: Item) => draft.edit(item, { saved: theirs, notice: t.merged });
    return (
      <Conflict
        base={saved.item}
        mine={draft.item}
        theirs={theirs.item}
        {...{ onMerged, onClose }}
      />
    );
  }
  const run = async () => {
    if (await draft.save()) {
      toast(t.saved);
      leaveUnasked(back);
    }
  };
  return report ? (
    <FormDialog
      wide
      title={t.reviewTitle}
      action={common.save}
      run={run}
      onClose={() => draft.update({ report: undefined })}
    >
      <Changes {...report} />
    </FormDialog>
  ) : null;
}

/** The broker's error, placed anew once another view has drawn the fields that it may be at. */
function useErrorIn(view: string, draft: Draft) {
  const [drawn, setDrawn] = useState(view);
  useLayoutEffect(() => setDrawn(view), [view]);
  const { error } = draft;
  return useMemo(
    () => error && (drawn === "text" ? atLine(error, textOfDraft(draft)) : atField(error)),
    [error, drawn],
  );
}

function Editing(props: EditorProps & { first?: Saved }) {
  const { kind, back, readOnly } = props;
  const draft = useDraft(kind, props.first, { ...kind.fresh, ...props.start });
  const [query, setQuery] = useQuery();
  const [isDeleting, setDeleting] = useState(false);
  useUnsavedWarning(draft.isUnsaved);

  const id = draft.saved && idOf(kind, draft.saved.item);
  const views =
    id && can("administrator")
      ? (["form", "text", "history"] as const)
      : (["form", "text"] as const);
  // The form would show an older item than the text, and an edit there would discard the text.
  const view = draft.mistake ? "text" : (views.find((one) => one === query.tab) ?? "form");
  const error = useErrorIn(view, draft);
  const recall = (item: Item) => {
    draft.edit(item, { notice: t.recalled });
    setQuery({ tab: null });
  };
  const actions = (
    <>
      {props.actions}
      {id && !readOnly && (
        <Button icon="trash" onClick={() => setDeleting(true)}>
          {common.delete}
        </Button>
      )}
    </>
  );
  return (
    <Page title={props.title} crumbs={props.crumbs} actions={actions}>
      <Tabs
        label={t.views}
        tabs={views.map((one) => ({ id: one, label: t[one] }))}
        current={view}
      />
      {view === "history" && id ? (
        <div class="editor stack">
          <Past kind={kind} id={id} draft={draft.item} onRecall={recall} />
        </div>
      ) : (
        <div class={classes("editor", kind.aside && "with-aside")}>
          <Form onSubmit={draft.review.run} error={error}>
            {draft.notice && <Notice tone="info">{draft.notice}</Notice>}
            <fieldset class="editor-body stack" disabled={readOnly}>
              {view === "text" ? <TextView draft={draft} /> : <FormView {...{ kind, draft }} />}
            </fieldset>
            {!readOnly && (
              <div class="editor-bar row end">
                <span class="grow muted small">{draft.isUnsaved && t.unsaved}</span>
                <Button href={back}>{common.cancel}</Button>
                <Button submit kind="primary" busy={draft.review.busy} disabled={!!draft.mistake}>
                  {t.review}
                </Button>
              </div>
            )}
          </Form>
          {kind.aside && <div class="editor-aside">{kind.aside(draft.item)}</div>}
        </div>
      )}
      <Dialogs draft={draft} back={props.savedTo?.(draft.item) ?? back} />
      {isDeleting && id && (
        <Removal
          {...{ kind, id }}
          onClose={() => setDeleting(false)}
          onDone={() => leaveUnasked(back)}
        />
      )}
    </Page>
  );
}

export function Editor(props: EditorProps) {
  const { kind, id, title, crumbs } = props;
  const shown = useApi<Item>(id ? urlOf(kind, id) : null, exactly);
  if (id && !shown.data) {
    return (
      <Page {...{ title, crumbs }}>
        <Card>
          <Loaded of={shown}>{() => null}</Loaded>
        </Card>
      </Page>
    );
  }
  return <Editing {...props} first={shown.data && savedOf(kind, shown.data, shown.etag)} />;
}
