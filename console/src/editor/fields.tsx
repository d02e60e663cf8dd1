// The fields for single keys. Each takes its key and its label.
import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { classes } from "../lib/classes";
import {
  Button,
  CheckField,
  FieldGroup,
  MultiPicker,
  type Pairs,
  PairsField,
  Picker,
  SelectField,
  TextField,
} from "../ui";
import { itemFrom } from "./exact";
import { type Field, Identity } from "./field";
import { FileButton, textOfFile } from "./file_button";
import { isBlank, isItem, itemOf, type Json, listOf, plainValue, textOf, type Value } from "./json";
import type { Slot } from "./slot";
import { readTyped, showTyped, useTyped } from "./typed";
import { t } from "./words";

/** How the broker shows a secret. Sent back so, it is kept. */
export const HIDDEN = "(hidden)";

export interface Options {
  hint?: ComponentChildren;
  required?: boolean;
  /** What the broker takes if it is left out. It is shown in the empty field. */
  usual?: string;
  placeholder?: string;
  /** It takes a whole row. */
  wide?: boolean;
  hideLabel?: boolean;
  /** Names to offer: from a list of the API, or given here. */
  suggest?: { source?: string; nameField?: string; options?: readonly string[] };
}

export const namesFrom = (list: string, nameField = "name") => ({ source: `/${list}`, nameField });

export type ControlProps<More = unknown> = Options & More & { slot: Slot; label: string };

/** Makes a sort of field from its control. */
export function fieldOf<More>(Control: (props: ControlProps<More>) => ComponentChildren) {
  return (key: string, label: string, options?: Options & More): Field => ({
    isSet: (parent) => {
      const { value } = parent.at(key);
      return !isBlank(value) && textOf(value) !== options?.usual;
    },
    draw: (parent) => (
      <div key={key} class={classes("editor-cell", options?.wide && "editor-wide")}>
        <Control {...(options as Options & More)} slot={parent.at(key)} label={label} />
      </div>
    ),
  });
}

function useShared({ slot, label, hint, hideLabel, ...options }: ControlProps) {
  const { pointers, isNew } = useContext(Identity);
  const isIdentity = pointers.includes(slot.pointer);
  return {
    ...{ label, hint, hideLabel },
    ...options.suggest,
    pointer: slot.pointer,
    placeholder: options.placeholder ?? options.usual,
    required: options.required ?? isIdentity,
    disabled: isIdentity && !isNew,
  };
}

interface Lines {
  /** Several lines, which may also be read from a file. */
  rows?: number;
}

function FromFile({ slot, label, rows }: ControlProps<Lines>) {
  return rows ? (
    <FileButton about={label} onFile={async (file) => slot.set(await textOfFile(file))} />
  ) : null;
}

/** With `empty: ""`, an empty field is sent as that rather than left out. */
export const text = fieldOf<Lines & { empty?: "" }>(function Text(props) {
  const { slot, rows, empty, suggest } = props;
  const shared = {
    ...useShared(props),
    value: rows && isItem(slot.value) ? JSON.stringify(slot.value, null, 2) : textOf(slot.value),
    onChange: (typed: string) => (empty === undefined ? slot.fill(typed) : slot.set(typed)),
  };
  return (
    <>
      {suggest ? <Picker {...shared} /> : <TextField {...shared} rows={rows} mono={!!rows} />}
      <FromFile {...props} />
    </>
  );
});

function typedField(show: (value: Value) => string, read: (typed: string) => Value) {
  return fieldOf(function Typed(props) {
    const [typed, type] = useTyped(props.slot.value, show, read);
    const onChange = (next: string) => props.slot.set(type(next));
    return <TextField {...useShared(props)} value={typed} onChange={onChange} />;
  });
}

/** What is no number goes as it was typed, for the broker to say what is wrong with it. */
export const number = typedField(textOf, (typed) =>
  typed.trim() ? plainValue(typed.trim().replace(",", ".")) : undefined,
);

/** A value of any type: 5, true, text, or "5" in quotes. */
export const anyValue = typedField(showTyped, (typed) => (typed ? readTyped(typed) : undefined));

/** The same, where an empty field is the empty text. */
export const constant = typedField((value) => (value === "" ? "" : showTyped(value)), readTyped);

/** `unseen` is for one that the broker does not show at all, and keeps if it is left out. */
export const secret = fieldOf<Lines & { unseen?: boolean }>(function Secret(props) {
  const { slot, unseen, rows, label } = props;
  const isKept = slot.value === HIDDEN;
  return (
    <>
      <TextField
        {...useShared(props)}
        {...{ rows, type: "password", autocomplete: "new-password", mono: !!rows }}
        required={props.required && !isKept && !unseen}
        placeholder={isKept ? t.unchanged : unseen ? t.keptIfEmpty : undefined}
        value={isKept ? "" : textOf(slot.value)}
        onChange={(typed) => slot.fill(typed || (slot.saved === HIDDEN ? HIDDEN : ""))}
      />
      <FromFile {...props} />
      {isKept && !props.required && (
        <Button small kind="quiet" label={`${t.erase}: ${label}`} onClick={() => slot.set("")}>
          {t.erase}
        </Button>
      )}
    </>
  );
});

const checkbox = fieldOf(function Flag(props) {
  const { slot, usual } = props;
  return (
    <CheckField
      {...useShared(props)}
      value={(textOf(slot.value) || usual) === "true"}
      onChange={(on) => slot.set(String(on) === usual && slot.saved === undefined ? undefined : on)}
    />
  );
});

export function flag(key: string, label: string, options?: Options & { on?: boolean }): Field {
  return checkbox(key, label, { ...options, usual: String(options?.on ?? false) });
}

/** Values with their labels, or values that are their own labels. */
type Labels = Readonly<Record<string, string>> | readonly string[];

const labelled = (labels: Labels): [string, string][] =>
  Array.isArray(labels) ? labels.map((one: string) => [one, one]) : Object.entries(labels);

const select = fieldOf<{ labels: Labels }>(function Choice(props) {
  const { slot, usual = "" } = props;
  const value = textOf(slot.value) || usual;
  const known = new Map(labelled(props.labels));
  known.set(value, known.get(value) ?? value);
  const blank = props.required ? "" : t.byDefault;
  const options = [...known].map(([value, label]) => ({ value, label: label || blank }));
  return (
    <SelectField {...useShared(props)} {...{ value, options }} onChange={(one) => slot.fill(one)} />
  );
});

/** The value "" leaves the key out. */
export function choice(key: string, label: string, labels: Labels, options?: Options): Field {
  return select(key, label, { ...options, labels });
}

const checkboxes = fieldOf<{ labels: Labels }>(function Choices({ slot, label, hint, labels }) {
  const chosen = listOf(slot.value).map(textOf);
  const unknown = [...listOf(slot.saved).map(textOf), ...chosen];
  const all = new Map(labelled(labels));
  unknown.forEach((one) => all.has(one) || all.set(one, one));
  return (
    <FieldGroup {...{ label, hint }} pointer={slot.pointer}>
      {[...all].map(([one, name]) => (
        <CheckField
          key={one}
          label={name}
          value={chosen.includes(one)}
          onChange={(on) => slot.set(on ? [...chosen, one] : chosen.filter((old) => old !== one))}
        />
      ))}
    </FieldGroup>
  );
});

/** A list, as checkboxes. */
export function choices(key: string, label: string, labels: Labels, options?: Options): Field {
  return checkboxes(key, label, { wide: true, ...options, labels });
}

/** Only its texts and numbers. Objects in the same list are left for another field. */
export function ListControl(props: ControlProps) {
  const { slot } = props;
  const all = listOf(slot.value);
  const texts = all.filter((one) => typeof one !== "object").map(textOf);
  const onChange = (next: string[]) => {
    const kept = all.filter((one) => typeof one === "object" || next.includes(textOf(one)));
    slot.fill([...kept, ...next.filter((one) => !texts.includes(one))]);
  };
  return <MultiPicker {...useShared(props)} value={texts} onChange={onChange} />;
}

export const list = fieldOf(ListControl);

interface PairOptions {
  nameLabel?: string;
  valueLabel?: string;
  addLabel?: string;
  /** Values are as for `anyValue`, and not always texts. */
  typed?: boolean;
}

const table = fieldOf<PairOptions>(function Table({ slot, typed, suggest, ...rest }) {
  const show = (value: Value): Pairs =>
    Object.entries(itemOf(value)).map(([name, one]) => [name, (typed ? showTyped : textOf)(one)]);
  const read = (rows: Pairs): Json => {
    const before = new Map(show(slot.value));
    const valueOf = (name: string, one: string) =>
      before.get(name) === one ? (itemOf(slot.value)[name] ?? null) : typed ? readTyped(one) : one;
    const named = rows.filter(([name]) => name);
    return itemFrom(named.map(([name, one]) => [name, valueOf(name, one)]));
  };
  const [rows, type] = useTyped(slot.value, show, read);
  const names = rows.map(([name]) => name);
  const repeated = names.find((name, index) => name && names.indexOf(name) < index);
  return (
    <PairsField
      {...rest}
      names={suggest?.options}
      pointer={slot.pointer}
      error={repeated && t.twice(repeated)}
      value={rows}
      onChange={(next) => slot.fill(type(next))}
    />
  );
});

/** An object with any keys. */
export function pairs(key: string, label: string, options?: Options & PairOptions): Field {
  return table(key, label, { wide: true, ...options });
}
