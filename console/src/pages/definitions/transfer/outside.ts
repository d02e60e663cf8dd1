// What a definitions file takes from outside itself: variables such as ${PASSWORD}, and files such
// as `xsd-file`. `waybill apply` finds those on its machine. The console asks for them.
import { dashed, isItem, itemFrom, type Json } from "../../../editor";

// By the key around them too, since a mapped field may well be called "key-file".
const fileKeys = [
  "xslt stylesheet-file",
  "validate xsd-file",
  "validate json-schema-file",
  "tls ca-file",
  "tls certificate-file",
  "tls key-file",
  "s3 ca-file",
];

export interface Outside {
  /** Undefined for JSON, which has no variables. */
  variable: ((name: string) => string) | undefined;
  file: (name: string) => string;
}

export function fillIn(value: Json, outside: Outside, around = ""): Json {
  const { variable } = outside;
  if (typeof value === "string" && variable) {
    return value.replace(/\$\$\{|\$\{(\w+)\}/g, (_, name?: string) =>
      name === undefined ? "${" : variable(name),
    );
  }
  if (Array.isArray(value)) {
    return value.map((one) => fillIn(one, outside));
  }
  if (!isItem(value)) {
    return value;
  }
  const members = Object.entries(value).map(([key, one]): [string, Json] =>
    typeof one === "string" && fileKeys.includes(`${around} ${dashed(key)}`)
      ? [key.slice(0, -"-file".length), outside.file(one)]
      : [key, fillIn(one, outside, key)],
  );
  return itemFrom(members);
}

export function needsOf(
  value: Json,
  hasVariables: boolean,
): { variables: string[]; files: string[] } {
  const variables = new Set<string>();
  const files = new Set<string>();
  const noteIn = (names: Set<string>) => (name: string) => {
    names.add(name);
    return "";
  };
  fillIn(value, { variable: hasVariables ? noteIn(variables) : undefined, file: noteIn(files) });
  return { variables: [...variables], files: [...files] };
}

/** So that an exported "${" is not read back as a variable. */
export function escapeVariables(value: Json): Json {
  if (typeof value === "string") {
    return value.replaceAll("${", () => "$${");
  }
  if (Array.isArray(value)) {
    return value.map(escapeVariables);
  }
  if (!isItem(value)) {
    return value;
  }
  return itemFrom(Object.entries(value).map(([key, one]) => [key, escapeVariables(one)]));
}
