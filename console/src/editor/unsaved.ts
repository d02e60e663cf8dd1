// Asks before unsaved work is left behind, by a link, by Back or by closing the tab.
import { useLayoutEffect } from "preact/hooks";
import { departure, navigate } from "../lib/router";
import { confirm } from "../ui";
import { t } from "./words";

const release = () => (departure.isHeld = () => false);

export function leaveUnasked(to: string): void {
  release();
  navigate(to);
}

export function useUnsavedWarning(isUnsaved: boolean): void {
  useLayoutEffect(() => {
    if (!isUnsaved) {
      return undefined;
    }
    const run = () => {
      release();
      return Promise.resolve(history.back());
    };
    departure.isHeld = () => {
      confirm({ title: t.leaveTitle, text: t.leaveText, action: t.leave, danger: true, run });
      return true;
    };
    const hold = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", hold);
    return () => {
      release();
      removeEventListener("beforeunload", hold);
    };
  }, [isUnsaved]);
}
