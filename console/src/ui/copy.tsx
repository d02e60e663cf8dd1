// A button that copies a text, and shows that it has.
import { useEffect, useState } from "preact/hooks";
import { words } from "../lib/i18n";
import { Button } from "./button";
import { toast } from "./toast";

const t = words({
  copy: ["Copy", "Копировать"],
  copied: ["Copied", "Скопировано"],
  refused: ["The browser did not allow copying.", "Браузер не разрешил копирование."],
});

async function copy(text: string): Promise<void> {
  if (isSecureContext) {
    return navigator.clipboard.writeText(text);
  }
  // Over plain HTTP there is no clipboard object, and only the old command works.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied) {
    throw new Error(t.refused);
  }
}

/** Only an icon, named by `label`, unless it has a `caption`. */
export function CopyButton(props: { text: string; label?: string; caption?: string }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), 2000) : undefined;
    return () => clearTimeout(timer);
  }, [copied]);
  const { caption } = props;
  return (
    <Button
      kind={caption ? undefined : "quiet"}
      small={!caption}
      icon={copied ? "check" : "copy"}
      label={caption ? undefined : copied ? t.copied : (props.label ?? t.copy)}
      onClick={() =>
        copy(props.text).then(
          () => setCopied(true),
          () => toast(t.refused, "bad"),
        )
      }
    >
      {caption && (copied ? t.copied : caption)}
    </Button>
  );
}
