// A short word that something has been done, or has failed.
import "./toast.css";
import { toApiError } from "../lib/api";
import { refresh } from "../lib/hooks";
import { Store, useStore } from "../lib/store";
import { common } from "../lib/words";
import type { Tone } from "./badge";
import { Button } from "./button";
import { Icon } from "./icon";

interface Toast {
  text: string;
  tone: Tone;
}

const SHOWN_MS = 5000;
const toasts = new Store<Toast[]>([]);

const dismiss = (gone: Toast) => toasts.set(toasts.value.filter((each) => each !== gone));

/** A failure stays until it is closed. */
export function toast(text: string, tone: Tone = "ok"): void {
  const added = { text, tone };
  toasts.set([...toasts.value.slice(-2), added]);
  if (tone !== "bad") {
    setTimeout(() => dismiss(added), SHOWN_MS);
  }
}

/** For a change that needs no question: says how it went, and refreshes the page. */
export function report(work: Promise<unknown>, done: string): void {
  work
    .then(
      () => toast(done),
      (error: unknown) => toast(toApiError(error).message, "bad"),
    )
    .finally(refresh);
}

/** Where toasts appear. The shell has one. */
export function Toasts() {
  return (
    <div class="toasts" role="status">
      {useStore(toasts).map((each) => (
        <div key={each} class={`toast tone-${each.tone}`}>
          <Icon name={each.tone} size={18} />
          <span class="grow">{each.text}</span>
          <Button
            kind="quiet"
            small
            icon="close"
            label={common.close}
            onClick={() => dismiss(each)}
          />
        </div>
      ))}
    </div>
  );
}
