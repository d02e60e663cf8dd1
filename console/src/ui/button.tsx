// Buttons, and links that look like them.
import "./button.css";
import type { ComponentChildren } from "preact";
import { classes } from "../lib/classes";
import { Icon, type IconName } from "./icon";

export interface ButtonProps {
  /** A view has one primary button at most. */
  kind?: "primary" | "danger" | "quiet";
  small?: boolean;
  icon?: IconName;
  /** The name of a button that shows only its icon. */
  label?: string;
  href?: string;
  submit?: boolean;
  /** Unlike `disabled`, it keeps the focus. */
  busy?: boolean;
  disabled?: boolean;
  pressed?: boolean;
  expanded?: boolean;
  onClick?: () => unknown;
  children?: ComponentChildren;
}

export function Button(props: ButtonProps) {
  const { kind, small, icon, label, href, submit, busy, disabled, onClick, children } = props;
  const shared = {
    class: classes("button", kind, small && "small", !children && "icon-only"),
    "aria-label": label,
    title: label,
  };
  const content = (
    <>
      {busy ? <span class="spinner" /> : icon && <Icon name={icon} />}
      {children}
    </>
  );
  if (href !== undefined && !disabled) {
    return (
      <a {...shared} href={href}>
        {content}
      </a>
    );
  }
  return (
    <button
      {...shared}
      type={submit ? "submit" : "button"}
      disabled={disabled}
      aria-disabled={busy || undefined}
      aria-pressed={props.pressed}
      aria-expanded={props.expanded}
      onClick={(event) => (busy ? event.preventDefault() : onClick?.())}
    >
      {content}
    </button>
  );
}
