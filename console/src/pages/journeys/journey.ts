// A journey as the API gives it, and what its recipients add up to.
import { href } from "../../lib/router";
import { path } from "../../lib/url";

/** What needs somebody's attention most comes first. */
export const states = [
  "parked",
  "retrying",
  "waiting",
  "in-flight",
  "expired",
  "dropped",
  "delivered",
] as const;

export type State = (typeof states)[number];

export interface Recipient {
  queue: string;
  state: State;
  since: number;
  attempts: number;
  cause?: string;
  place?: "adapter";
  due_at?: number;
  passed_to?: string[];
  parts?: number;
  part?: string;
}

export interface JourneyEvent {
  text: string;
  timestamp: number;
  hop: "source-adapter" | "hub" | "recipient-adapter" | "recipient";
  address: string;
  queue?: string;
  user?: string;
  part?: string;
  attempt?: number;
  cause?: string;
  due_at?: number;
  count?: number;
  from_node?: string;
  to_node?: string;
}

export interface Arrival {
  sequence: number;
  source: string;
  vhost: string;
  address: string;
  arrived_at: number;
}

/** As a search gives it. */
export interface Outline extends Arrival {
  id: string | null;
  state: State;
  durable: boolean;
  correlation_id?: string;
  object_id?: string;
  data_type?: string;
  recipients: Recipient[];
  parts_left_out?: number;
}

export interface Journey extends Outline {
  events: JourneyEvent[];
  others: Arrival[];
  events_left_out?: number;
  note?: string;
}

/** The sequence number tells it from others with that id, and stands in for an id if need be. */
export function journeyHref(id: string | null, sequence: number, to?: string): string {
  // In the path of a request, one or two dots would name a folder.
  const name = id === null || /^\.\.?$/.test(id) ? sequence : id;
  return href(path`/journeys/${name}`, { sequence, to });
}

/** The route whose steps a queue of the bus is for. */
export const routeOf = (queue: string) => /^route:([^:]+)/.exec(queue)?.[1];

/** Where its copies are now or have ended, the most pressing first. */
export function destinationsOf(journey: Outline): Recipient[] {
  const last = journey.recipients.filter((each) => !each.passed_to);
  // A reader may have no right to see the queues that it was passed to.
  return [...(last.length > 0 ? last : journey.recipients)].sort(
    (a, b) => states.indexOf(a.state) - states.indexOf(b.state),
  );
}

/** One for each queue. The parts of a split may be in several states there: the most pressing. */
export function onePerQueue(destinations: Recipient[]): Recipient[] {
  const first = new Map<string, Recipient>();
  for (const each of destinations) {
    if (!first.has(each.queue)) {
      first.set(each.queue, each);
    }
  }
  return [...first.values()];
}

/** How many are in each state, with the delivered first. */
export function tally(recipients: Recipient[]): [State, number][] {
  const counts = new Map<State, number>([["delivered", 0]]);
  for (const each of recipients) {
    counts.set(each.state, (counts.get(each.state) ?? 0) + 1);
  }
  return [...counts].filter(([, count]) => count > 0);
}
