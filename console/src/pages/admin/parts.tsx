// What the lists of users, virtual hosts and policies are built from.
import { useEffect } from "preact/hooks";
import { href } from "../../lib/router";
import { resumeSession } from "../../lib/session";
import { path } from "../../lib/url";
import { Button } from "../../ui";
import { Tags } from "../definitions/subject";

/** Only an administrator changes these lists, and a change made here reloads them at once. */
export const SELDOM = { every: 30_000 };

export const userHref = (name: string) => href(path`/users/${name}`);
export const vhostHref = (name: string) => href(path`/vhosts/${name}`);

export function NewButton({ to, children }: { to: string; children: string }) {
  return (
    <Button kind="primary" icon="plus" href={to}>
      {children}
    </Button>
  );
}

export const tagsCell = ({ tags }: { tags: string[] }) => tags.length > 0 && <Tags names={tags} />;

/** For an editor that may change the reader's own tags or virtual hosts, which other pages use. */
export function useSessionRenewal(): void {
  useEffect(() => () => void resumeSession().catch(() => undefined), []);
}
