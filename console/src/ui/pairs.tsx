// An editor of names and their values: headers, arguments. It holds pairs and not an object, so
// that a name can be empty or the same as another while it is being typed.
import { common } from "../lib/words";
import { Button } from "./button";
import { FieldGroup, TextField, type ValueProps } from "./form";
import { Picker } from "./picker";

export type Pairs = [name: string, value: string][];

/** The object that the pairs stand for, without those that have no name. */
export function pairsToObject(pairs: Pairs): Record<string, string> {
  return Object.fromEntries(pairs.filter(([name]) => name));
}

/** The JSON pointer of a member. */
export function pointerTo(parent: string, name: string | number): string {
  return `${parent}/${String(name).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

interface PairsProps extends ValueProps<Pairs> {
  nameLabel?: string;
  valueLabel?: string;
  addLabel?: string;
  /** Names to suggest. */
  names?: readonly string[];
}

export function PairsField(props: PairsProps) {
  const {
    value: pairs,
    onChange,
    pointer,
    nameLabel = common.name,
    valueLabel = common.value,
  } = props;
  const put = (at: number, pair: Pairs[number]) =>
    onChange(pairs.map((old, index) => (index === at ? pair : old)));
  return (
    <FieldGroup {...props}>
      {pairs.map(([name, value], at) => (
        <div key={at} class="pair">
          <Picker
            label={`${nameLabel} ${at + 1}`}
            hideLabel
            placeholder={nameLabel}
            options={props.names}
            value={name}
            onChange={(text) => put(at, [text, value])}
          />
          <TextField
            label={`${valueLabel} ${at + 1}`}
            hideLabel
            placeholder={valueLabel}
            pointer={pointer && pointerTo(pointer, name)}
            value={value}
            onChange={(text) => put(at, [name, text])}
          />
          <Button
            kind="quiet"
            icon="close"
            label={`${common.remove}: ${name || at + 1}`}
            onClick={() => onChange(pairs.filter((_, index) => index !== at))}
          />
        </div>
      ))}
      <div>
        <Button small icon="plus" onClick={() => onChange([...pairs, ["", ""]])}>
          {props.addLabel ?? common.add}
        </Button>
      </div>
    </FieldGroup>
  );
}
