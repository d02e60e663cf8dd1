// The list of sections: a column on a wide screen, and behind the menu button on a narrow one.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { NavigationEntry, Section } from "../lib/area";
import { href } from "../lib/router";
import { can } from "../lib/session";
import { Icon } from "../ui";
import { sectionNames, t } from "./words";

const SECTIONS: Section[] = ["main", "bus", "broker", "admin"];
const FADE_PX = 40;

/** The length of the entry's longest path that leads to this one, or 0. */
function closeness(entry: NavigationEntry, path: string): number {
  const above = [entry.path, ...(entry.also ?? [])].filter((each) =>
    `${path}/`.startsWith(`${each}/`),
  );
  return Math.max(0, ...above.map((each) => each.length));
}

export function Navigation(props: {
  entries: NavigationEntry[];
  path: string;
  onFollow: () => void;
}) {
  const entries = props.entries
    .filter((entry) => can(entry.needs))
    .sort((a, b) => a.order - b.order);
  const closest = Math.max(1, ...entries.map((entry) => closeness(entry, props.path)));
  // An administrator's list is longer than a laptop's screen. Not scrollIntoView, which would also
  // move the place where the Tab key starts.
  const list = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const current = list.current?.querySelector("[aria-current]")?.getBoundingClientRect();
    list.current?.scrollBy(0, Math.max((current?.bottom ?? 0) + FADE_PX - innerHeight, 0));
  }, [props.path]);
  return (
    <nav ref={list} class="navigation" aria-label={t.navigation}>
      {SECTIONS.map((section) => {
        const own = entries.filter((entry) => entry.section === section);
        return (
          own.length > 0 && (
            <div key={section}>
              {section !== "main" && <p>{sectionNames[section]}</p>}
              {own.map((entry) => (
                <a
                  key={entry.path}
                  href={href(entry.path)}
                  onClick={props.onFollow}
                  aria-current={closeness(entry, props.path) === closest ? "page" : undefined}
                >
                  <Icon name={entry.icon} size={18} />
                  {entry.label()}
                </a>
              ))}
            </div>
          )
        );
      })}
    </nav>
  );
}
