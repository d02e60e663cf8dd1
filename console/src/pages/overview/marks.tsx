// How a state, a tally of states and a member's problems are shown.
import { Badge, type Choice, type IconName, Segments, Shares, type Tone } from "../../ui";
import { useQuery } from "../../lib/router";
import { common } from "../../lib/words";
import { factsOf, titleOf } from "./problems";
import {
  type Counts,
  type PartState,
  type Problem,
  sizeOf,
  type State,
  STATES,
  type TileId,
} from "./status";
import { stateNames } from "./words";

export const TONES: Record<PartState, Tone> = {
  ok: "ok",
  warning: "warn",
  failed: "bad",
  unknown: "neutral",
  none: "neutral",
};

export const TILE_ICONS: Record<TileId, IconName> = {
  shops: "shop",
  central: "system",
  brokers: "server",
  storage: "storage",
  parked: "parked",
};

export function StateBadge({ state }: { state: PartState }) {
  return <Badge tone={TONES[state]}>{stateNames[state]}</Badge>;
}

export function StateShares({ counts }: { counts: Counts }) {
  return <Shares parts={STATES.map((state) => ({ tone: TONES[state], count: counts[state] }))} />;
}

/** The state that the query's `state` asks for, if any. */
export function useChosenState(): State | undefined {
  const [query] = useQuery();
  return STATES.find((state) => state === query.state);
}

export function StateFilter({ counts }: { counts?: Counts }) {
  const [, setQuery] = useQuery();
  const choices: Choice<State | "">[] = [
    { id: "", label: common.all, count: counts && sizeOf(counts) },
    ...STATES.map((id) => ({ id, label: stateNames[id], count: counts?.[id] })),
  ];
  return (
    <Segments
      label={common.state}
      choices={choices}
      value={useChosenState() ?? ""}
      onChange={(state) => setQuery({ state, page: null })}
    />
  );
}

export function Problems({ of, causes }: { of: Problem[]; causes?: boolean }) {
  return (
    <>
      {of.map((problem, index) => (
        <div key={index}>
          <strong class={`toned tone-${TONES[problem.state]}`}>{titleOf(problem.code)}</strong>{" "}
          {factsOf(problem) && <span class="muted">· {factsOf(problem)}</span>}
          {causes && problem.cause && <div class="muted small">{problem.cause}</div>}
        </div>
      ))}
    </>
  );
}

/** A link to something, with what people call it below. */
export function Named(props: { to: string; name: string; description?: string }) {
  return (
    <>
      <a href={props.to}>{props.name}</a>
      {props.description && <div class="muted small">{props.description}</div>}
    </>
  );
}
