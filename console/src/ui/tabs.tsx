// Choosing one of a few: tabs, which are links, and segments, which are buttons.
import "./tabs.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatCount } from "../lib/format";
import { href, place, useQuery } from "../lib/router";

export interface Choice<Id extends string> {
  id: Id;
  label: string;
  count?: number;
}

/** The tab that the query's `tab` names, or else the first. */
export function useTab<Id extends string>(tabs: readonly [Choice<Id>, ...Choice<Id>[]]): Id {
  const [query] = useQuery();
  return (tabs.find((tab) => tab.id === query.tab) ?? tabs[0]).id;
}

function Label({ label, count }: Choice<string>) {
  return (
    <>
      {label}
      {count !== undefined && <span class="choice-count"> {formatCount(count)}</span>}
    </>
  );
}

interface TabsProps {
  label: string;
  /** Without an `href`, a tab sets the query's `tab` and drops the last tab's filters. */
  tabs: readonly (Choice<string> & { href?: string })[];
  current: string;
}

export function Tabs({ label, tabs, current }: TabsProps) {
  const row = useRef<HTMLElement>(null);
  // On a phone the row scrolls, and a link may lead to a tab beyond its edge.
  useLayoutEffect(() => {
    const [frame, tab] = [row.current, row.current?.querySelector("[aria-current]")];
    if (frame && tab) {
      frame.scrollLeft += tab.getBoundingClientRect().left - frame.clientWidth / 3;
    }
  }, [current]);
  return (
    <nav ref={row} class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a
          key={tab.id}
          href={tab.href ?? href(place.value.path, { tab: tab.id })}
          aria-current={tab.id === current ? "page" : undefined}
        >
          <Label {...tab} />
        </a>
      ))}
    </nav>
  );
}

interface SegmentsProps<Id extends string> {
  label: string;
  choices: readonly Choice<Id>[];
  value: Id;
  onChange: (id: Id) => void;
}

export function Segments<Id extends string>({
  label,
  choices,
  value,
  onChange,
}: SegmentsProps<Id>) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {choices.map((choice) => (
        <button
          key={choice.id}
          type="button"
          aria-pressed={choice.id === value}
          onClick={() => onChange(choice.id)}
        >
          <Label {...choice} />
        </button>
      ))}
    </div>
  );
}
