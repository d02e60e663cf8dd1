// Why a queue's messages are parked, with how many for each cause. Choosing one narrows the list.
import { useCauses } from "../../../lib/causes";
import { formatCount } from "../../../lib/format";
import { POLL_MS, useApi } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { hrefWith, useQuery } from "../../../lib/router";
import { path, withQuery } from "../../../lib/url";
import { Card } from "../../../ui";
import type { ParkedGroup, QueueName } from "../queue";

const t = words({
  causes: ["Why they are parked", "Почему они отложены"],
  all: ["Any cause", "Любая причина"],
});

/** The largest first. */
export function useParkedGroups({ vhost, name }: QueueName, isWanted: boolean): ParkedGroup[] {
  const url = withQuery(path`/parked/${vhost}`, { name });
  const { data = [] } = useApi<ParkedGroup[]>(isWanted ? url : null, { every: POLL_MS });
  return data.filter(({ queue }) => queue === name).sort((a, b) => b.count - a.count);
}

export function CauseChoice({ groups }: { groups: ParkedGroup[] }) {
  const [{ cause: chosen = "" }] = useQuery();
  const wordCause = useCauses();
  const total = groups.reduce((sum, { count }) => sum + count, 0);
  // One that has been mended stays, or nothing would show why the list is empty.
  const isGone = chosen && groups.every(({ cause }) => cause !== chosen);
  const causes = isGone ? [...groups, { cause: chosen, count: 0 }] : groups;
  return total > 0 ? (
    <Card title={t.causes}>
      <nav class="cause-choices" aria-label={t.causes}>
        {[{ cause: "", count: total }, ...causes].map(({ cause, count }) => (
          <a
            key={cause}
            class="cause-choice"
            href={hrefWith({ cause, after: null })}
            aria-current={cause === chosen || undefined}
          >
            <span>{cause ? wordCause(cause) : t.all}</span>
            <strong>{formatCount(count)}</strong>
          </a>
        ))}
      </nav>
    </Card>
  ) : null;
}
