// The history of one definition, from which an earlier state can be taken back into the form.
import { useApi } from "../lib/hooks";
import { href } from "../lib/router";
import { withQuery } from "../lib/url";
import { Button, Card, Empty, Loaded, Time } from "../ui";
import { Difference } from "./changes";
import { exactly, itemFrom } from "./exact";
import { HIDDEN } from "./fields";
import { isItem, isSame, type Item, type Json } from "./json";
import type { Change, Kind } from "./kind";
import { t } from "./words";

export interface Version {
  version: number;
  timestamp: number;
  user: string;
  summary: string;
  changes: Change[];
}

const NEW_SECRET = "(new)";

function hideSecrets(value: Json): Json {
  if (Array.isArray(value)) {
    return value.map(hideSecrets);
  }
  if (!isItem(value)) {
    return value === NEW_SECRET ? HIDDEN : value;
  }
  return itemFrom(Object.entries(value).map(([key, one]) => [key, hideSecrets(one)]));
}

/** The history shows no secret, so the present ones stay. A user's or a hook's does if left out. */
function recalled(item: Item): Item {
  const kept = Object.entries(item).filter(([, value]) => value !== NEW_SECRET);
  return hideSecrets(Object.fromEntries(kept)) as Item;
}

interface PastProps {
  kind: Kind;
  id: string[];
  draft: Item;
  onRecall: (item: Item) => void;
}

export function Past({ kind, id, draft, onRecall }: PastProps) {
  const query = { kind: kind.name, name: id.join(" ") };
  const versions = useApi<Version[]>(withQuery("/definitions-history", query), exactly);
  const card = ({ version, timestamp, user, changes }: Version) => {
    const after = changes.at(-1)?.after;
    const item = after && recalled(after);
    return (
      <Card
        key={version}
        title={<a href={href(`/history/${version}`)}>{t.version(version)}</a>}
        description={
          <>
            {user} · <Time at={timestamp} />
          </>
        }
        actions={
          item &&
          !isSame(item, draft) && (
            <Button small icon="history" onClick={() => onRecall(item)}>
              {t.recall}
            </Button>
          )
        }
      >
        <Difference before={changes[0]?.before} after={after} />
      </Card>
    );
  };
  const none = (
    <Card>
      <Empty icon="history" title={t.noHistory} />
    </Card>
  );
  return <Loaded of={versions}>{(all) => (all.length ? all.map(card) : none)}</Loaded>;
}
