// A state in a word. Each tone has its own icon too, so that colour never carries it alone.
import "./badge.css";
import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./icon";

export type Tone = "ok" | "warn" | "bad" | "info" | "neutral";

export function Badge(props: { tone: Tone; icon?: IconName; children: ComponentChildren }) {
  return (
    <span class={`badge tone-${props.tone}`}>
      <Icon name={props.icon ?? props.tone} size={14} />
      {props.children}
    </span>
  );
}

/** A label that is not a state: a group, a type, a user's tag. */
export function Tag({ children }: { children: ComponentChildren }) {
  return <span class="tag">{children}</span>;
}
