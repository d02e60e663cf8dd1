// A message's body, laid out as what it seems to be. The reader can choose another format or
// character set.
import "./preview.css";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatSize } from "../../lib/format";
import { words } from "../../lib/i18n";
import { Button } from "../button";
import { CopyButton } from "../copy";
import { SelectField } from "../form";
import { Segments } from "../tabs";
import { type Body, isCut } from "./body";
import { charsetOf, commonCharsets, decode, looksBinary } from "./charset";
import * as layout from "./layout";

const t = words({
  body: ["Body", "Тело сообщения"],
  format: ["Show as", "Формат"],
  text: ["Text", "Текст"],
  charset: ["Character set", "Кодировка"],
  guessed: ["guessed", "предположительно"],
  empty: ["The body is empty.", "Тело сообщения пусто."],
  more: ["Show more", "Показать ещё"],
  copy: ["Copy the body", "Копировать тело"],
  cut: [
    (shown: string, size: string) => `The first ${shown} of ${size}`,
    (shown: string, size: string) => `Первые ${shown} из ${size}`,
  ],
});

const LINES_AT_ONCE = 300;
// Past these, a document that is all brackets or separators would freeze the page.
const MOST_DEPTH = 40;
const MOST_CELLS = 200;

function Lines({ lines }: { lines: layout.Line[] }) {
  return (
    <pre>
      {lines.map(({ depth, tokens }, at) => (
        <span key={at}>
          {"  ".repeat(Math.min(depth, MOST_DEPTH))}
          {tokens.map(({ kind, text }, index) =>
            kind === "plain" ? (
              text
            ) : (
              <span key={index} class={`token-${kind}`}>
                {text}
              </span>
            ),
          )}
          {"\n"}
        </span>
      ))}
    </pre>
  );
}

function Cells({ rows }: { rows: string[][] }) {
  return (
    <table>
      <tbody>
        {rows.map((row, at) => (
          <tr key={at}>
            <th scope="row">{at + 1}</th>
            {row.slice(0, MOST_CELLS).map((cell, index) => (
              <td key={index}>{cell}</td>
            ))}
            {row.length > MOST_CELLS && <td>…</td>}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function draw(body: Body, text: string, format: layout.Format, most: number) {
  if (format === "csv") {
    const rows = layout.firstOf(layout.csvRows(text, layout.separatorOf(text) ?? ","), most + 1);
    return { drawn: <Cells rows={rows.slice(0, most)} />, hasMore: rows.length > most };
  }
  const reader = { json: layout.jsonLines, xml: layout.xmlLines, text: layout.textLines };
  const all = format === "hex" ? layout.hexLines(body.bytes) : reader[format](text);
  const lines = layout.firstOf(all, most + 1);
  return { drawn: <Lines lines={lines.slice(0, most)} />, hasMore: lines.length > most };
}

/** `actions` join its own buttons. */
export function BodyPreview({ body, actions }: { body: Body; actions?: ComponentChildren }) {
  const [chosenCharset, setCharset] = useState<string>();
  const [chosenFormat, setFormat] = useState<layout.Format>();
  const [most, setMost] = useState(LINES_AT_ONCE);
  const found = useMemo(() => charsetOf(body), [body]);
  const charset = chosenCharset ?? found.charset;
  const text = useMemo(() => decode(body, charset), [body, charset]);
  const natural = looksBinary(text) ? "hex" : layout.formatOf(text, body.contentType);
  const formats = [...new Set([natural === "hex" ? "text" : natural, "text", "hex"] as const)];
  const format = formats.find((each) => each === chosenFormat) ?? natural;
  const { drawn, hasMore } = useMemo(
    () => draw(body, text, format, most),
    [body, text, format, most],
  );
  if (body.size === 0) {
    return <p class="muted">{t.empty}</p>;
  }
  const names = { json: "JSON", xml: "XML", csv: "CSV", text: t.text, hex: "Hex" };
  const charsets = [...new Set([found.charset, ...commonCharsets])].map((value) => ({
    value,
    label: value === found.charset && found.isGuess ? `${value} (${t.guessed})` : value,
  }));
  const size = formatSize(body.size);
  return (
    <div class="body-preview stack tight">
      <div class="row">
        <Segments
          label={t.format}
          choices={formats.map((id) => ({ id, label: names[id] }))}
          value={format}
          onChange={setFormat}
        />
        {format !== "hex" && (
          <SelectField
            label={t.charset}
            hideLabel
            options={charsets}
            value={charset}
            onChange={setCharset}
          />
        )}
        <span class="body-size muted small">
          {isCut(body) ? t.cut(formatSize(body.bytes.length), size) : size}
        </span>
        {!isCut(body) && format !== "hex" && <CopyButton text={text} label={t.copy} />}
        {actions}
      </div>
      <div class="body-content" data-format={format} role="group" aria-label={t.body} tabIndex={0}>
        {drawn}
      </div>
      {hasMore && (
        <div>
          <Button small onClick={() => setMost(most * 2)}>
            {t.more}
          </Button>
        </div>
      )}
    </div>
  );
}
