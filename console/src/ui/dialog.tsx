// Modal dialogs. The browser's own element traps the focus and closes on Escape.
import "./dialog.css";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { classes } from "../lib/classes";
import { refresh, useAction } from "../lib/hooks";
import { place } from "../lib/router";
import { session } from "../lib/session";
import { Store, useStore } from "../lib/store";
import { common } from "../lib/words";
import { Button } from "./button";
import { Form } from "./form";
import { toast } from "./toast";

interface DialogProps {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ComponentChildren;
}

/** It is open for as long as it is rendered. */
export function Dialog({ title, onClose, wide, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  // It steps aside for the login form, and comes back with what was typed.
  const { ended } = useStore(session);
  useLayoutEffect(() => {
    const dialog = element.current;
    if (!ended) {
      dialog?.showModal();
    }
    return () => dialog?.close();
  }, [ended]);
  return (
    <dialog
      ref={element}
      class={classes("dialog", wide && "wide")}
      aria-labelledby={id}
      onCancel={(event) => {
        if (event.target === element.current) {
          event.preventDefault();
          onClose();
        }
      }}
    >
      <h2 id={id}>{title}</h2>
      <div class="stack">{children}</div>
      <div class="dialog-close">
        <Button kind="quiet" small icon="close" label={common.close} onClick={onClose} />
      </div>
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  /** The verb on its button. */
  action: string;
  danger?: boolean;
  disabled?: boolean;
  /** If it fails, the dialog stays and shows why. Otherwise it closes, and the page refreshes. */
  run: () => Promise<unknown>;
  /** A toast for when it has worked. */
  done?: string;
}

export function FormDialog({
  action,
  danger,
  disabled,
  run,
  done,
  children,
  ...dialog
}: FormDialogProps) {
  const submit = useAction(async () => {
    await run();
    dialog.onClose();
    refresh();
    if (done) {
      toast(done);
    }
  });
  return (
    <Dialog {...dialog}>
      <Form onSubmit={submit.run} error={submit.error}>
        {children}
        <div class="dialog-buttons row end">
          <Button onClick={dialog.onClose}>{common.cancel}</Button>
          <Button
            submit
            kind={danger ? "danger" : "primary"}
            busy={submit.busy}
            disabled={disabled}
          >
            {action}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

type Question = Omit<FormDialogProps, "onClose" | "children"> & { text: ComponentChildren };

const question = new Store<Question | null>(null);
place.watch(() => question.set(null));

/** Asks before doing something, and then does it. */
export function confirm(asked: Question): void {
  question.set(asked);
}

/** Where `confirm` draws. The shell has one. */
export function Confirmation() {
  const asked = useStore(question);
  return (
    asked && (
      <FormDialog {...asked} onClose={() => question.set(null)}>
        <div>{asked.text}</div>
      </FormDialog>
    )
  );
}
