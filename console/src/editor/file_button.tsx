// A button that chooses a file from the reader's machine.
import { useRef } from "preact/hooks";
import { Button } from "../ui";
import type { Body } from "../ui/body/body";
import { charsetOf, decode } from "../ui/body/charset";
import { t } from "./words";

export async function bodyOfFile(file: File): Promise<Body> {
  return { bytes: new Uint8Array(await file.arrayBuffer()), size: file.size, contentType: "" };
}

/** Without a byte-order mark and with plain line ends, whichever editor has saved it. */
export async function textOfFile(file: File): Promise<string> {
  const body = await bodyOfFile(file);
  return decode(body, charsetOf(body).charset).replace(/\r\n?/g, "\n");
}

export function FileButton(props: { about: string; onFile: (file: File) => unknown }) {
  const input = useRef<HTMLInputElement>(null);
  const label = `${t.fromFile}: ${props.about}`;
  return (
    <>
      <Button small icon="upload" label={label} onClick={() => input.current?.click()}>
        {t.fromFile}
      </Button>
      <input
        ref={input}
        type="file"
        hidden
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          if (file) {
            props.onFile(file);
          }
          currentTarget.value = ""; // The same file may be chosen again, once it is mended.
        }}
      />
    </>
  );
}
