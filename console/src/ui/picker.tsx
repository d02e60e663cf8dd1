// A text field that suggests names. It shows a few at a time, however many there are.
import { useState } from "preact/hooks";
import type { Paged } from "../lib/api";
import { useApi, useDebounced } from "../lib/hooks";
import { withQuery } from "../lib/url";
import { common } from "../lib/words";
import { Button } from "./button";
import { type ControlProps, Field, type ValueProps } from "./form";

const SHOWN = 8;

interface Suggestions {
  /** A list of the API, such as "/systems", which the server searches. */
  source?: string;
  /** The field of its rows that holds the name. */
  nameField?: string;
  /** Names that the page has already. */
  options?: readonly string[];
}

function useSuggestions(
  { source, nameField = "name", options = [] }: Suggestions,
  text: string,
  open: boolean,
) {
  const query = { page: 1, page_size: SHOWN, name: useDebounced(text, 120), columns: nameField };
  const found = useApi<Paged<Record<string, string>>>(
    source && open ? withQuery(source, query) : null,
  );
  const names = [...options, ...(found.data?.items.map((row) => row[nameField] ?? "") ?? [])];
  const sought = text.toLowerCase();
  return [...new Set(names.filter((name) => name && name.toLowerCase().includes(sought)))].slice(
    0,
    SHOWN,
  );
}

interface ComboboxProps extends Suggestions, ValueProps<string> {
  control: ControlProps;
  onPick: (name: string) => void;
  /** Enter, or leaving the field, picks what was typed. */
  picksTyped?: boolean;
}

function Combobox(props: ComboboxProps) {
  const { control, value, disabled, required, placeholder } = props;
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const names = useSuggestions(props, value, open);
  const shown = open && names.length > 0;
  const show = (visible: boolean) => {
    setOpen(visible);
    setActive(-1);
  };
  const pick = (name: string) => {
    show(false);
    props.onPick(name);
  };
  const typed = props.picksTyped && value ? value : undefined;
  const onKeyDown = (event: KeyboardEvent) => {
    const chosen = (shown ? names[active] : undefined) ?? typed;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const next = event.key === "ArrowDown" ? active + 1 : Math.max(active, 0) - 1;
      setOpen(true);
      setActive(names.length ? (next + names.length) % names.length : -1);
    } else if (event.key === "Enter" && chosen !== undefined) {
      pick(chosen);
    } else if (event.key === "Escape" && shown) {
      show(false);
    } else {
      return;
    }
    event.preventDefault();
  };
  return (
    <div class="picker">
      <input
        {...control}
        {...{ value, disabled, required, placeholder, onKeyDown }}
        type="text"
        role="combobox"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        aria-autocomplete="list"
        aria-expanded={shown}
        aria-controls={`${control.id}-list`}
        aria-activedescendant={shown && active >= 0 ? `${control.id}-${active}` : undefined}
        onClick={() => show(true)}
        onBlur={() => (typed ? pick(typed) : show(false))}
        onInput={(event) => {
          show(true);
          props.onChange(event.currentTarget.value);
        }}
      />
      <ul
        id={`${control.id}-list`}
        class="picker-list plain-list"
        role="listbox"
        aria-labelledby={control.id}
        hidden={!shown}
        onMouseDown={(event) => event.preventDefault()}
      >
        {shown &&
          names.map((name, index) => (
            <li
              key={name}
              id={`${control.id}-${index}`}
              role="option"
              aria-selected={index === active}
              onClick={() => pick(name)}
            >
              {name}
            </li>
          ))}
      </ul>
    </div>
  );
}

/** One name. Any text is allowed; `onPick` tells when a suggestion was taken. */
export function Picker(
  props: Suggestions & ValueProps<string> & { onPick?: (name: string) => void },
) {
  const onPick = (name: string) => {
    props.onChange(name);
    props.onPick?.(name);
  };
  return <Field {...props}>{(control) => <Combobox {...props} {...{ control, onPick }} />}</Field>;
}

/** Several names. */
export function MultiPicker(props: Suggestions & ValueProps<string[]>) {
  const { value: names, onChange } = props;
  const [text, setText] = useState("");
  const add = (name: string) => {
    setText("");
    onChange([...new Set([...names, name])]);
  };
  return (
    <Field {...props}>
      {(control) => (
        <>
          <Combobox
            {...props}
            control={control}
            value={text}
            onChange={setText}
            onPick={add}
            picksTyped
            placeholder={names.length ? undefined : props.placeholder}
            required={props.required && !names.length}
          />
          {names.length > 0 && (
            <ul class="row plain-list">
              {names.map((name) => (
                <li key={name} class="picked">
                  {name}
                  <Button
                    kind="quiet"
                    small
                    icon="close"
                    label={`${common.remove}: ${name}`}
                    disabled={props.disabled}
                    onClick={() => onChange(names.filter((other) => other !== name))}
                  />
                </li>
              ))}
            </ul>
          )}
        </>
      )}
    </Field>
  );
}
