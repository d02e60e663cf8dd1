// Forms that show the server's error at the field that its JSON pointer names.
import "./form.css";
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ApiError } from "../lib/api";
import { classes } from "../lib/classes";
import { Icon } from "./icon";
import { ErrorNotice } from "./states";

interface Blame {
  /** The pointers of the fields that are on the screen, by the fields' ids. */
  pointers: Map<string, string>;
  culprit?: string;
  reason?: string;
}

const BlameContext = createContext<Blame>({ pointers: new Map() });

/** The field that is the value at fault, or else the nearest that contains it. */
function culpritOf(pointers: Map<string, string>, field = ""): string | undefined {
  return [...pointers]
    .filter(([, pointer]) => `${field}/`.startsWith(`${pointer}/`))
    .sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}

interface FormProps {
  onSubmit: () => unknown;
  /** Shown at its field, or above the form if no field has its pointer. */
  error?: ApiError;
  class?: string;
  children: ComponentChildren;
}

export function Form({ onSubmit, error, children, ...rest }: FormProps) {
  const [pointers] = useState(() => new Map<string, string>());
  const form = useRef<HTMLFormElement>(null);
  const culprit = error && culpritOf(pointers, error.field);
  useEffect(() => {
    const shown = error && form.current?.querySelector(".field-error, .notice.tone-bad");
    shown?.closest("details")?.setAttribute("open", "");
    shown?.scrollIntoView({ block: "nearest" });
    shown?.closest(".field")?.querySelector<HTMLElement>("input, select, textarea")?.focus();
  }, [error]);
  return (
    <form
      ref={form}
      class={rest.class ?? "stack"}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onSubmit();
      }}
    >
      {!culprit && <ErrorNotice error={error} />}
      <BlameContext.Provider value={{ pointers, culprit, reason: error?.message }}>
        {children}
      </BlameContext.Provider>
    </form>
  );
}

export interface FieldProps {
  label: string;
  /** The label is for screen readers only. */
  hideLabel?: boolean;
  hint?: ComponentChildren;
  /** Where the value is in the request's body, as in "/endpoint/url". */
  pointer?: string;
  /** A fault that the page found by itself. */
  error?: string;
}

/** What ties a control to its label, hint and error. */
export interface ControlProps {
  id: string;
  "aria-invalid": true | undefined;
  "aria-describedby": string;
}

function useField({ pointer, hint, error }: FieldProps) {
  const id = useId();
  const { pointers, culprit, reason } = useContext(BlameContext);
  useLayoutEffect(() => {
    if (pointer) {
      pointers.set(id, pointer);
    }
    return () => void pointers.delete(id);
  }, [pointers, id, pointer]);
  const fault = error ?? (culprit === id ? reason : undefined);
  const control: ControlProps = {
    id,
    "aria-invalid": fault ? true : undefined,
    "aria-describedby": `${id}-notes`,
  };
  const notes = (
    <div id={`${id}-notes`} class="field-notes small">
      {fault && (
        <p class="field-error" role="alert">
          <Icon name="warn" size={14} /> {fault}
        </p>
      )}
      {hint && <p class="muted">{hint}</p>}
    </div>
  );
  return { control, notes };
}

/** A label, a hint and an error around any one control. */
export function Field(
  props: FieldProps & { children: (control: ControlProps) => ComponentChildren },
) {
  const { control, notes } = useField(props);
  return (
    <div class="field">
      <label for={control.id} class={classes("field-label", props.hideLabel && "visually-hidden")}>
        {props.label}
      </label>
      {props.children(control)}
      {notes}
    </div>
  );
}

/** The same around several controls. */
export function FieldGroup(props: FieldProps & { children: ComponentChildren }) {
  const { control, notes } = useField(props);
  return (
    <fieldset class="field" aria-describedby={control["aria-describedby"]}>
      <legend class={classes("field-label", props.hideLabel && "visually-hidden")}>
        {props.label}
      </legend>
      {props.children}
      {notes}
    </fieldset>
  );
}

export interface ValueProps<T> extends FieldProps {
  value: T;
  onChange: (value: T) => void;
  disabled?: boolean;
  required?: boolean;
  placeholder?: string;
}

interface TextProps extends ValueProps<string> {
  type?: "text" | "password" | "url" | "datetime-local";
  /** More than one line. */
  rows?: number;
  mono?: boolean;
  autocomplete?: string;
  autofocus?: boolean;
}

export function FileField(props: FieldProps & { onChange: (file: File | undefined) => void }) {
  return (
    <Field {...props}>
      {(control) => (
        <input
          {...control}
          type="file"
          required
          onChange={(event) => props.onChange(event.currentTarget.files?.[0])}
        />
      )}
    </Field>
  );
}

export function TextField(props: TextProps) {
  const { value, disabled, required, placeholder, autofocus, rows } = props;
  const shared = {
    value,
    disabled,
    required,
    placeholder,
    autofocus,
    class: props.mono ? "mono" : undefined,
    autocomplete: props.autocomplete ?? "off",
    autocapitalize: "off" as const,
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }) =>
      props.onChange(event.currentTarget.value),
  };
  return (
    <Field {...props}>
      {(control) =>
        rows ? (
          <textarea {...control} {...shared} rows={rows} />
        ) : (
          <input {...control} {...shared} type={props.type ?? "text"} />
        )
      }
    </Field>
  );
}

/** An empty field is `undefined`. */
export function NumberField(
  props: ValueProps<number | undefined> & { min?: number; max?: number },
) {
  const { value, disabled, required, placeholder, min, max } = props;
  // What was typed stays while it means the same number, so that "1.0" can become "1.05".
  const [typed, setTyped] = useState("");
  const parse = (text: string) => (text === "" ? undefined : Number(text));
  return (
    <Field {...props}>
      {(control) => (
        <input
          {...control}
          {...{ disabled, required, placeholder, min, max }}
          type="number"
          step="any"
          value={parse(typed) === value ? typed : (value ?? "")}
          onInput={({ currentTarget }) => {
            setTyped(currentTarget.value);
            props.onChange(parse(currentTarget.value));
          }}
        />
      )}
    </Field>
  );
}

type Option<T> = T | { value: T; label: string };

export function SelectField<T extends string>(
  props: ValueProps<T> & { options: readonly Option<T>[] },
) {
  const { value, disabled, required } = props;
  const options = props.options.map((option) =>
    typeof option === "string" ? { value: option, label: option } : option,
  );
  return (
    <Field {...props}>
      {(control) => (
        <select
          {...control}
          {...{ value, disabled, required }}
          onChange={(event) => props.onChange(event.currentTarget.value as T)}
        >
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckField(props: ValueProps<boolean>) {
  const { control, notes } = useField(props);
  return (
    <div class="field">
      <label class="field-check">
        <input
          {...control}
          type="checkbox"
          checked={props.value}
          disabled={props.disabled}
          onChange={(event) => props.onChange(event.currentTarget.checked)}
        />
        <span class={classes(props.hideLabel && "visually-hidden")}>{props.label}</span>
      </label>
      {notes}
    </div>
  );
}
