// A button that opens a small panel, such as a list of further actions.
import "./menu.css";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ComponentChildren } from "preact";
import { Button, type ButtonProps } from "./button";

interface MenuProps extends Pick<ButtonProps, "kind" | "small" | "icon" | "label"> {
  text?: ComponentChildren;
  /** Usually quiet Buttons. A click on one closes the menu. */
  children: ComponentChildren;
}

export function Menu({ text, children, ...button }: MenuProps) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const leave = ({ target }: Event) => root.current?.contains(target as Node) || setOpen(false);
    const events = open ? ["pointerdown", "focusin"] : [];
    events.forEach((name) => addEventListener(name, leave));
    return () => events.forEach((name) => removeEventListener(name, leave));
  }, [open]);
  const close = () => {
    setOpen(false);
    root.current?.querySelector("button")?.focus();
  };
  return (
    <div ref={root} class="menu" onKeyDown={(event) => open && event.key === "Escape" && close()}>
      <Button icon="more" {...button} expanded={open} onClick={() => setOpen(!open)}>
        {text}
      </Button>
      {open && (
        <div
          class="menu-panel"
          ref={keepOnScreen}
          onClick={({ target }) => (target as Element).closest(".button") && close()}
        >
          {children}
        </div>
      )}
    </div>
  );
}

/** The panel hangs to the left of its button, where a phone may have no room. */
function keepOnScreen(panel: HTMLElement | null): void {
  queueMicrotask(() =>
    panel?.classList.toggle("rightward", panel.getBoundingClientRect().left < 0),
  );
}
