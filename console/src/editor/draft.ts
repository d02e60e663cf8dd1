// The state of one edit, from the first key to the save: the draft, the text that was typed for
// it, what the broker has said of it, and what someone else has saved meanwhile.
import { useState } from "preact/hooks";
import { api, ApiError, toApiError } from "../lib/api";
import { useAction } from "../lib/hooks";
import { toast } from "../ui";
import { exactly } from "./exact";
import { isItem, isSame, type Item, pathOf } from "./json";
import { fetchSaved, idOf, type Kind, onlyIfStill, type Report, type Saved, urlOf } from "./kind";
import { dashed } from "./slot";
import { t } from "./words";
import { readYaml, toYaml } from "./yaml";

interface State {
  /** Undefined for a new one. */
  saved: Saved | undefined;
  item: Item;
  /** As typed, with its comments and layout, until the form changes the item. */
  text?: string;
  /** Why the text cannot be read. The item is then the last that could. */
  mistake?: string;
  error?: ApiError;
  notice?: string;
  /** The dry run's, while the reader looks at it. */
  report?: Report;
  theirs?: Saved;
}

export function useDraft(kind: Kind, first: Saved | undefined, fresh: Item) {
  const [start] = useState(fresh);
  const [state, setState] = useState<State>({ saved: first, item: first?.item ?? start });
  const update = (changes: Partial<State>) => setState((last) => ({ ...last, ...changes }));
  const { saved, item } = state;
  const id = idOf(kind, item);

  const edit = (next: Item, changes?: Partial<State>) =>
    update({ item: next, text: undefined, mistake: undefined, error: undefined, ...changes });

  const editText = (text: string) => {
    const { value, mistake = { line: 1, reason: t.notAnObject } } = readYaml(text);
    if (isItem(value)) {
      edit(value, { text });
    } else {
      edit(item, { text, mistake: t.atLine(mistake.line, mistake.reason) });
    }
  };

  // The path names the definition, so the broker cannot find these faults itself.
  const checkIdentity = () => {
    kind.identity.forEach((key, index) => {
      const isRenamed = saved && idOf(kind, saved.item)[index] !== id[index];
      if (isRenamed || !id[index]) {
        throw new ApiError(400, isRenamed ? t.noRename : t.missing, `/${key}`);
      }
    });
  };

  const explain = async (error: ApiError): Promise<Partial<State>> => {
    if (error.status !== 412) {
      return { error };
    }
    if (!saved) {
      return { error: new ApiError(412, t.taken, `/${kind.identity.at(-1) ?? ""}`) };
    }
    try {
      return { theirs: await fetchSaved(kind, id) };
    } catch (thrown) {
      const failure = toApiError(thrown);
      return failure.status === 404 ? { saved: undefined, notice: t.gone } : { error: failure };
    }
  };

  /** Undefined if it has failed, and the state then says why. */
  const put = async (isDryRun: boolean) => {
    try {
      checkIdentity();
      const options = { ...exactly, headers: onlyIfStill(saved), query: { dry_run: isDryRun } };
      return (await api.put<Report | undefined>(urlOf(kind, id), item, options)) ?? { changes: [] };
    } catch (error) {
      update({ report: undefined, ...(await explain(toApiError(error))) });
      return undefined;
    }
  };

  const review = useAction(async () => {
    update({ error: undefined });
    const report = await put(true);
    if (report?.changes.length) {
      update({ report });
    } else if (report) {
      toast(t.nothingChanged, "info");
    }
  });

  return {
    ...state,
    ...{ update, edit, editText, review },
    save: async () => (await put(false)) !== undefined,
    isUnsaved: state.mistake !== undefined || !isSame(item, saved?.item ?? start),
  };
}

export type Draft = ReturnType<typeof useDraft>;

export const textOfDraft = (draft: Draft) => draft.text ?? toYaml(draft.item);

/** With its pointer spelled as a Slot's is. */
export function atField({ status, message, field }: ApiError): ApiError {
  return new ApiError(status, message, field && dashed(field));
}

/** With the line of the text that it is about. */
export function atLine({ status, message, field }: ApiError, text: string): ApiError {
  const line = field && readYaml(text).lineOf(pathOf(field));
  return new ApiError(status, line ? t.atLine(line, message) : message, "/text");
}
