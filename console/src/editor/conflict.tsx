// Shows what someone else has saved meanwhile, and joins it with what the reader has typed.
import { useState } from "preact/hooks";
import { FieldGroup, FormDialog } from "../ui";
import { Difference } from "./changes";
import { type Item, itemOf } from "./json";
import { type Clash, merge } from "./merge";
import { t } from "./words";
import { toYaml } from "./yaml";

interface ConflictProps {
  base: Item;
  mine: Item;
  theirs: Item;
  onMerged: (merged: Item) => void;
  onClose: () => void;
}

export function Conflict({ base, mine, theirs, onMerged, onClose }: ConflictProps) {
  const [sides, setSides] = useState<("mine" | "theirs")[]>([]);
  const clashes: Clash[] = [];
  const merged = merge(
    base,
    mine,
    theirs,
    (clash) => clash[sides[clashes.push(clash) - 1] ?? "mine"],
  );
  const run = () => Promise.resolve(onMerged(itemOf(merged)));
  return (
    <FormDialog wide title={t.conflictTitle} action={t.merge} {...{ run, onClose }}>
      <p>{t.conflictText}</p>
      <Difference before={base} after={theirs} />
      {clashes.map((clash, index) => (
        <FieldGroup key={index} label={t.bothChanged(clash.path.join("."))}>
          <div class="fields">
            {(["mine", "theirs"] as const).map((side) => (
              <label key={side} class="editor-side">
                <input
                  type="radio"
                  name={`clash-${index}`}
                  checked={(sides[index] ?? "mine") === side}
                  onChange={() => setSides(Object.assign([...sides], { [index]: side }))}
                />
                {t[side]}
                <pre>{clash[side] === undefined ? t.absent : toYaml(clash[side])}</pre>
              </label>
            ))}
          </div>
        </FieldGroup>
      ))}
    </FormDialog>
  );
}
