// Finds a body's character set as the bus's steps do, reads it, and writes an edit back in it.
import { type Body, isCut } from "./body";

export const commonCharsets = [
  "utf-8",
  "windows-1251",
  "ibm866",
  "koi8-r",
  "windows-1252",
  "utf-16le",
  "utf-16be",
];

/** A browser's own name for it, or undefined if it cannot read it. */
function known(label: string | undefined): string | undefined {
  try {
    return label ? new TextDecoder(label).encoding : undefined;
  } catch {
    return undefined;
  }
}

function byMark([first, second, third]: Uint8Array): string | undefined {
  if (first === 0xef && second === 0xbb && third === 0xbf) {
    return "utf-8";
  }
  if (first === 0xff && second === 0xfe) {
    return "utf-16le";
  }
  return first === 0xfe && second === 0xff ? "utf-16be" : undefined;
}

function isValid(body: Body, charset: string): boolean {
  try {
    new TextDecoder(charset, { fatal: true }).decode(body.bytes, { stream: isCut(body) });
    return true;
  } catch {
    return false;
  }
}

export function charsetOf(body: Body): { charset: string; isGuess: boolean } {
  const start = String.fromCharCode(...body.bytes.subarray(0, 200));
  const declared =
    byMark(body.bytes) ??
    known(/charset\s*=\s*"?([\w.:-]+)/i.exec(body.contentType)?.[1]) ??
    known(/^<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)/.exec(start)?.[1]);
  if (declared) {
    return { charset: declared, isGuess: false };
  }
  if (/^([ -~]\0){2}/.test(start)) {
    return { charset: "utf-16le", isGuess: true };
  }
  if (/^(\0[ -~]){2}/.test(start)) {
    return { charset: "utf-16be", isGuess: true };
  }
  // Nearly all that a Russian office sends in anything but UTF-8 is in windows-1251.
  const isGuess = !isValid(body, "utf-8");
  return { charset: isGuess ? "windows-1251" : "utf-8", isGuess };
}

/** Without a byte-order mark, and without the half of a character where it was cut. */
export function decode(body: Body, charset: string): string {
  return new TextDecoder(charset).decode(body.bytes, { stream: isCut(body) });
}

export function looksBinary(text: string): boolean {
  const start = text.slice(0, 2000);
  const controls = start.match(/[^\P{Cc}\t\n\r]/gu)?.length ?? 0;
  return start.includes("\0") || controls > start.length / 20;
}

/** Browsers write only UTF-8. Gives the first character that the set lacks, if there is one. */
function encode(text: string, charset: string): Uint8Array | { lacks: string } {
  if (charset === "utf-8") {
    return new TextEncoder().encode(text);
  }
  if (charset.startsWith("utf-16")) {
    const view = new DataView(new ArrayBuffer(text.length * 2));
    for (let at = 0; at < text.length; at++) {
      view.setUint16(at * 2, text.charCodeAt(at), charset === "utf-16le");
    }
    return new Uint8Array(view.buffer);
  }
  const decoder = new TextDecoder(charset);
  const codes = new Map<string, number>();
  for (let code = 0; code < 256; code++) {
    codes.set(decoder.decode(Uint8Array.of(code)), code);
  }
  codes.delete("\ufffd");
  const bytes: number[] = [];
  for (const character of text) {
    const code = codes.get(character);
    if (code === undefined) {
      return { lacks: character };
    }
    bytes.push(code);
  }
  return Uint8Array.from(bytes);
}

export interface EditableText {
  charset: string;
  /** With the line ends of a text area. */
  text: string;
  write: (edited: string) => Uint8Array | { lacks: string };
}

/**
 * A body as text to edit, which is written back with its own character set, byte-order mark and
 * line ends. Undefined if that would change bytes that nobody has touched.
 */
export function editableText(body: Body): EditableText | undefined {
  const { charset } = charsetOf(body);
  const original = decode(body, charset);
  const mark = byMark(body.bytes) ? "\ufeff" : "";
  const lineEnd = /\r\n?/.exec(original)?.[0] ?? "\n";
  const text = original.replace(/\r\n?/g, "\n");
  const write = (edited: string) => encode(mark + edited.replaceAll("\n", lineEnd), charset);
  const again = write(text);
  const isExact =
    again instanceof Uint8Array &&
    again.length === body.size &&
    again.every((byte, at) => byte === body.bytes[at]);
  return isExact && !looksBinary(text) ? { charset, text, write } : undefined;
}
