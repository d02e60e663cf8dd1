// Deleting a definition, once the reader has seen what goes with it.
import { useLayoutEffect, useState } from "preact/hooks";
import { api, ApiError, call, toApiError } from "../lib/api";
import { useAction } from "../lib/hooks";
import { common } from "../lib/words";
import { FormDialog, Loading, Notice } from "../ui";
import { Changes } from "./changes";
import type { Item } from "./json";
import { type Kind, onlyIfStill, type Report, urlOf } from "./kind";
import { t } from "./words";

interface RemovalProps {
  kind: Kind;
  id: string[];
  onClose: () => void;
  onDone?: () => void;
}

export function Removal({ kind, id, onClose, onDone }: RemovalProps) {
  const url = urlOf(kind, id);
  const [plan, setPlan] = useState<{ data: Item; etag: string | undefined; report: Report }>();
  // Asked anew, as the counts of messages that would be lost must be those of this moment.
  const look = useAction(async () => {
    const shown = await call<Item>("GET", url);
    setPlan({ ...shown, report: await api.delete<Report>(url, { query: { dry_run: true } }) });
  });
  useLayoutEffect(look.run, [url]);
  const run = async () => {
    await api.delete(url, { headers: onlyIfStill(plan) }).catch((error: unknown) => {
      throw toApiError(error).status === 412 ? new ApiError(412, t.changedMeanwhile) : error;
    });
    onDone?.();
  };
  const consequences = plan && kind.consequences?.(plan.data);
  return (
    <FormDialog
      {...{ run, onClose, danger: true, action: common.delete, done: t.deleted }}
      title={t.deleteTitle(id.at(-1) ?? "")}
      disabled={!plan}
    >
      {look.error && (
        <Notice tone="bad">
          {t.cannotDelete} {look.error.message}
        </Notice>
      )}
      {!plan && !look.error && <Loading />}
      {consequences && <Notice tone="warn">{consequences}</Notice>}
      {plan && <Changes brief changes={plan.report.changes.toReversed()} />}
    </FormDialog>
  );
}
