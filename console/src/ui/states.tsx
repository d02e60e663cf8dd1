// What a view shows in place of its content, or above it: nothing yet, nothing at all, a failure.
import "./states.css";
import type { ComponentChildren } from "preact";
import type { ApiError } from "../lib/api";
import type { Resource } from "../lib/hooks";
import { words } from "../lib/i18n";
import { common } from "../lib/words";
import type { Tone } from "./badge";
import { Button } from "./button";
import { Icon, type IconName } from "./icon";

const t = words({
  failed: ["This could not be loaded", "Не удалось загрузить"],
  missing: ["Not found", "Не найдено"],
  missingText: [
    "It may have been deleted, or the link is wrong.",
    "Возможно, объект удалён или ссылка неверна.",
  ],
  refused: ["You have no right to see this", "Нет прав на просмотр"],
  stale: ["What you see may be out of date.", "Данные могли устареть."],
});

interface EmptyProps {
  title: string;
  icon?: IconName;
  tone?: Tone;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ title, icon = "inbox", tone = "neutral", action, children }: EmptyProps) {
  return (
    <div class={`empty tone-${tone}`}>
      <span class="empty-icon">
        <Icon name={icon} size={22} />
      </span>
      <strong>{title}</strong>
      {children && <p class="muted">{children}</p>}
      {action}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status">
      <span class="visually-hidden">{common.loading}</span>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Notice(props: {
  tone: Tone;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class={`notice tone-${props.tone}`} role={props.tone === "bad" ? "alert" : "status"}>
      <Icon name={props.tone} size={18} />
      <div class="grow">{props.children}</div>
      {props.action}
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | undefined }) {
  return error ? <Notice tone="bad">{error.message}</Notice> : null;
}

export function Failed({ error, retry }: { error: ApiError; retry: () => void }) {
  if (error.status === 404) {
    return (
      <Empty icon="search" title={t.missing}>
        {t.missingText}
      </Empty>
    );
  }
  const refused = error.status === 401 || error.status === 403;
  return (
    <div role="alert">
      <Empty
        tone="bad"
        icon={refused ? "lock" : "warn"}
        title={refused ? t.refused : t.failed}
        action={
          <Button icon="retry" onClick={retry}>
            {common.tryAgain}
          </Button>
        }
      >
        {error.message}
      </Empty>
    </div>
  );
}

/** Draws a resource's data once it has come, and until then its loading or its failure. */
export function Loaded<T>(props: { of: Resource<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, reload } = props.of;
  if (data === undefined) {
    return error ? <Failed error={error} retry={reload} /> : <Loading />;
  }
  return (
    <>
      {error && (
        <Notice tone="warn">
          {error.message} {t.stale}
        </Notice>
      )}
      {props.children(data)}
    </>
  );
}
