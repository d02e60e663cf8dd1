// What a folder under pages/ tells the shell: its routes and its entries in the navigation.
import type { ComponentType } from "preact";
import type { IconName } from "../ui/icon";
import type { Need } from "./session";

/** The names that a pattern such as "/queues/:vhost/:name" binds. */
type Names<Pattern> = Pattern extends `${string}:${infer Name}/${infer Rest}`
  ? Name | Names<Rest>
  : Pattern extends `${string}:${infer Name}`
    ? Name
    : never;

export interface Route {
  pattern: string;
  needs: Need;
  page: ComponentType<Record<string, string>>;
}

/** The page gets the pattern's names, decoded, as its properties. */
export function route<Pattern extends string>(
  pattern: Pattern,
  needs: Need,
  page: ComponentType<Record<Names<Pattern>, string>>,
): Route {
  return { pattern, needs, page: page as Route["page"] };
}

export type Section = "main" | "bus" | "broker" | "admin";

export interface NavigationEntry {
  section: Section;
  /** Its place in the section, lowest first. */
  order: number;
  /** A function, since the language can change. */
  label: () => string;
  icon: IconName;
  path: string;
  /** Other paths under which it is the current entry. */
  also?: string[];
  needs: Need;
}

export interface Area {
  routes: Route[];
  navigation: NavigationEntry[];
}

function bind(pattern: string, segments: string[]): Record<string, string> | null {
  const parts = pattern.split("/").slice(1);
  const fits = (part: string, index: number) => part.startsWith(":") || part === segments[index];
  if (parts.length !== segments.length || !parts.every(fits)) {
    return null;
  }
  return Object.fromEntries(
    parts.flatMap((part, index) =>
      part.startsWith(":") ? [[part.slice(1), segments[index] ?? ""]] : [],
    ),
  );
}

/** Of the routes that fit, the one with the fewest names: a literal beats a name. */
export function findRoute(routes: Route[], path: string) {
  let segments: string[];
  try {
    segments = path.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return undefined; // A link that was cut in the middle of an escape.
  }
  return routes
    .flatMap((each) => {
      const names = bind(each.pattern, segments);
      return names ? [{ ...each, names }] : [];
    })
    .sort((a, b) => Object.keys(a.names).length - Object.keys(b.names).length)[0];
}
