// Lays out JSON, XML, CSV and bytes for reading. Nothing is parsed into values, so a number keeps
// every digit, and a document that is broken or cut short is shown as far as it goes.

export type Format = "json" | "xml" | "csv" | "text" | "hex";

export interface Token {
  kind: "name" | "string" | "literal" | "aside" | "plain";
  text: string;
}

export interface Line {
  depth: number;
  tokens: Token[];
}

export function* jsonLines(text: string): Generator<Line> {
  const pieces = /("(?:[^"\\]+|\\[^]?)*"?)(\s*:)?|[[{]\s*[\]}]|[[\]{},]|[^\s"[\]{},]+/g;
  let line: Line = { depth: 0, tokens: [] };
  for (const [piece, string, colon] of text.matchAll(pieces)) {
    if (piece === "]" || piece === "}") {
      if (line.tokens.length > 0) {
        yield line;
      }
      line = { depth: Math.max(0, line.depth - 1), tokens: [] };
    }
    if (string !== undefined) {
      line.tokens.push({ kind: colon ? "name" : "string", text: string });
      if (colon) {
        line.tokens.push({ kind: "plain", text: ": " });
      }
    } else if (/^[[\]{},]/.test(piece)) {
      line.tokens.push({ kind: "plain", text: piece.replace(/\s/g, "") });
    } else {
      const space = line.tokens.at(-1)?.kind === "literal" ? " " : "";
      line.tokens.push({ kind: "literal", text: space + piece });
    }
    if (piece === "[" || piece === "{" || piece === ",") {
      yield line;
      line = { depth: line.depth + (piece === "," ? 0 : 1), tokens: [] };
    }
  }
  if (line.tokens.length > 0) {
    yield line;
  }
}

function tagTokens(tag: string): Token[] {
  return tag
    .split(/("[^"]*"|'[^']*')/)
    .map((text, at) => ({ kind: at % 2 === 1 ? "string" : "name", text }));
}

export function* xmlLines(text: string): Generator<Line> {
  const aside = String.raw`<!--[^]*?(?:-->|$)|<\?[^]*?(?:\?>|$)|<!(?!\[)[^>]*>?`;
  const content = String.raw`<!\[CDATA\[[^]*?(?:\]\]>|$)|[^<]+`;
  const tag = String.raw`<(?:"[^"]*"?|'[^']*'?|[^>"']+)*>?`;
  const pieces = new RegExp(`(${aside})|(${content})|${tag}`, "g");
  let depth = 0;
  // An element's start and its text so far, which its end may join.
  let open: Line | undefined;
  for (const [piece, isAside, isContent] of text.matchAll(pieces)) {
    if (isContent) {
      if (piece.trim() === "") {
        continue;
      }
      if (open) {
        open.tokens.push({ kind: "plain", text: piece });
      } else {
        yield { depth, tokens: [{ kind: "plain", text: piece.trim() }] };
      }
      continue;
    }
    const tokens: Token[] = isAside ? [{ kind: "aside", text: piece }] : tagTokens(piece);
    if (piece.startsWith("</")) {
      depth = Math.max(0, depth - 1);
      yield { depth, tokens: [...(open?.tokens ?? []), ...tokens] };
      open = undefined;
      continue;
    }
    if (open) {
      yield open;
    }
    open = isAside || piece.endsWith("/>") ? undefined : { depth, tokens };
    if (open) {
      depth++;
    } else {
      yield { depth, tokens };
    }
  }
  if (open) {
    yield open;
  }
}

export function* hexLines(bytes: Uint8Array): Generator<Line> {
  const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");
  for (let at = 0; at < bytes.length; at += 16) {
    const row = [...bytes.subarray(at, at + 16)];
    const codes = row.map((byte) => hex(byte, 2)).join(" ");
    const letters = String.fromCharCode(...row).replace(/[^ -~]/g, ".");
    const tokens: Token[] = [
      { kind: "aside", text: `${hex(at, 8)}  ` },
      { kind: "plain", text: codes.padEnd(49) },
      { kind: "string", text: letters },
    ];
    yield { depth: 0, tokens };
  }
}

export function* textLines(text: string): Generator<Line> {
  for (const line of text.split(/\r\n?|\n/)) {
    yield { depth: 0, tokens: [{ kind: "plain", text: line }] };
  }
}

export function* csvRows(text: string, separator: string): Generator<string[]> {
  const end = `[${separator}]|\\r\\n?|\\n|$`;
  const cells = new RegExp(`(?:"((?:[^"]|"")*)")?([^${separator}\\r\\n]*)(${end})`, "g");
  let row: string[] = [];
  for (const [, quoted = "", bare = "", after] of text.matchAll(cells)) {
    row.push(quoted.replaceAll('""', '"') + bare);
    if (after === separator) {
      continue;
    }
    if (row.length > 1 || row[0] !== "") {
      yield row;
    }
    row = [];
  }
}

export function firstOf<T>(items: Iterable<T>, count: number): T[] {
  const taken: T[] = [];
  for (const item of items) {
    if (taken.push(item) >= count) {
      break;
    }
  }
  return taken;
}

/** The first that cuts the first lines into equally many cells. A comma may be a decimal one. */
export function separatorOf(text: string): string | undefined {
  return ["\t", ";", "|", ","].find((separator) => {
    const widths = firstOf(csvRows(text, separator), 5).map((row) => row.length);
    return widths.length > 0 && widths.every((width) => width > 1 && width === widths[0]);
  });
}

/** The text is believed before the content type, which senders often get wrong. */
export function formatOf(text: string, contentType: string): Exclude<Format, "hex"> {
  if (/^\s*<[?!\p{L}_]/u.test(text)) {
    return "xml";
  }
  if (/^\s*(\{\s*["}]|\[\s*([[\]{"]|-?\d[\d.e+-]*\s*[,\]]|true|false|null))/i.test(text)) {
    return "json";
  }
  if (/csv|tab-separated/i.test(contentType)) {
    return "csv";
  }
  return /\S[\r\n]+\S/.test(text) && separatorOf(text) ? "csv" : "text";
}
