// Joins two people's edits of one definition. What only one of them has changed is kept, and where
// both have, the caller chooses.
import { isItem, isSame, memberOf, type Json, type Path, type Value } from "./json";

export interface Clash {
  path: Path;
  mine: Value;
  theirs: Value;
}

const isTexts = (value: Value): value is string[] =>
  Array.isArray(value) && value.every((one) => typeof one === "string");

export function merge(
  base: Value,
  mine: Value,
  theirs: Value,
  choose: (clash: Clash) => Value,
  path: Path = [],
): Value {
  if (isSame(base, mine)) {
    return theirs;
  }
  if (isSame(base, theirs) || isSame(mine, theirs)) {
    return mine;
  }
  if (isItem(base) && isItem(mine) && isItem(theirs)) {
    const members = Object.keys({ ...mine, ...theirs }).map((key): [string, Value] => [
      key,
      merge(memberOf(base, key), memberOf(mine, key), memberOf(theirs, key), choose, [
        ...path,
        key,
      ]),
    ]);
    return Object.fromEntries(members.filter((one): one is [string, Json] => one[1] !== undefined));
  }
  // Two people who each add a shop to a group both mean it. Other lists, such as steps, depend on
  // their order, and a mixture would be what neither wrote.
  if (isTexts(base) && isTexts(mine) && isTexts(theirs)) {
    return [
      ...mine.filter((one) => theirs.includes(one) || !base.includes(one)),
      ...theirs.filter((one) => !mine.includes(one) && !base.includes(one)),
    ];
  }
  return choose({ path, mine, theirs });
}
