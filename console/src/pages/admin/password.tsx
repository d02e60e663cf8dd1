// Makes up a password for a user. It is shown, since it has to be passed on.
import { useState } from "preact/hooks";
import type { Slot } from "../../editor";
import { words } from "../../lib/i18n";
import { Button, CopyButton } from "../../ui";
import { toBase64 } from "../../ui/body/body";

const t = words({
  generate: ["Make up a password", "Придумать пароль"],
  copy: ["Copy the password", "Копировать пароль"],
});

export function PasswordMaker({ slot }: { slot: Slot }) {
  const [made, setMade] = useState<string>();
  const make = () => {
    // Without + and /, it can stand in a URL as it is.
    const password = toBase64(crypto.getRandomValues(new Uint8Array(18))).replace(/[+/]/g, "_");
    setMade(password);
    slot.set(password);
  };
  return (
    <div class="row">
      <Button small icon="key" onClick={make}>
        {t.generate}
      </Button>
      {made && made === slot.value && (
        <>
          <code>{made}</code>
          <CopyButton text={made} label={t.copy} />
        </>
      )}
    </div>
  );
}
