// The groups behind a tile, which for parked messages are causes. Choosing one narrows the page.
import { useCauses } from "../../lib/causes";
import { formatCount } from "../../lib/format";
import { words } from "../../lib/i18n";
import { hrefWith, useQuery } from "../../lib/router";
import { common } from "../../lib/words";
import { Button, Icon } from "../../ui";
import { StateShares, TONES } from "./marks";
import { type Group, STATES, type Tile } from "./status";
import { stateNames } from "./words";

const t = words({
  groups: ["Groups", "Группы"],
  causes: ["Causes", "Причины"],
  ungrouped: ["In no group", "Вне групп"],
  showAll: ["Show all", "Показать все"],
});

const MOST_SHOWN = 7;

/** A link cannot carry the empty name of those in no group. */
export const idOf = (group: string) => group || " ";

function GroupLink({ group, isCause }: { group: Group; isCause: boolean }) {
  const [query] = useQuery();
  const wordCause = useCauses();
  const { name, description, state, counts, figures } = group;
  const isChosen = query.group === idOf(name);
  const tally = STATES.filter((each) => counts[each]).map(
    (each) => `${stateNames[each]}: ${formatCount(counts[each])}`,
  );
  return (
    <a
      class={`group-link tone-${TONES[state]}`}
      aria-current={isChosen || undefined}
      href={hrefWith({ group: !isChosen && idOf(name), page: null })}
    >
      <strong>
        <Icon name={TONES[state]} />{" "}
        {isCause ? wordCause(name) : description || name || t.ungrouped}
      </strong>
      <span class="muted small">
        {isCause ? common.messages(figures.parked ?? 0) : tally.join(" · ")}
      </span>
      {!isCause && <StateShares counts={counts} />}
    </a>
  );
}

export function Groups({ tile: { id, groups } }: { tile: Tile }) {
  const [{ group: chosen, all }] = useQuery();
  if (!chosen && !groups.some(({ name }) => name)) {
    return null;
  }
  const isCause = id === "parked";
  const shown = groups.filter(({ name }, place) =>
    chosen ? idOf(name) === chosen : all || place < MOST_SHOWN,
  );
  return (
    <nav class="group-links" aria-label={isCause ? t.causes : t.groups}>
      {shown.map((group) => (
        <GroupLink key={group.name} {...{ group, isCause }} />
      ))}
      {(chosen || shown.length < groups.length) && (
        <Button kind="quiet" href={hrefWith({ group: null, page: null, all: true })}>
          {t.showAll}: {formatCount(groups.length)}
        </Button>
      )}
    </nav>
  );
}
