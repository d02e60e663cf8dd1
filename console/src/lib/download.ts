// Saving something from the page as a file.

export function download(fileName: string, contents: Blob): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(contents);
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export type CsvValue = string | number | boolean | null | undefined;

function csvCell(value: CsvValue): string {
  if (typeof value !== "string") {
    return String(value ?? "");
  }
  // A spreadsheet would run such a text as a formula. Quotes do not stop that; an apostrophe does.
  const text = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(value) ? `'${value}` : value;
  // Where the separator is a semicolon, as in a Russian Excel, one would start a new cell.
  return `"${text.replace(/;(?=[\s"]*[=+\-@])/g, ";'").replaceAll('"', '""')}"`;
}

export function downloadCsv(name: string, rows: CsvValue[][]): void {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  // Without the byte-order mark, Excel does not take the file for UTF-8.
  download(`${name}.csv`, new Blob(["\ufeff", ...lines], { type: "text/csv" }));
}
