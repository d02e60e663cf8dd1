// The places on a message's way, and how far it has got, for one recipient or for many.
import type { Journey, JourneyEvent, Recipient } from "./journey";

export type Place = "source" | "source-adapter" | "hub" | "recipient-adapter" | "recipient";

export interface Station {
  place: Place;
  /** How many recipients have it on their way, and how many of their copies have come this far. */
  total: number;
  reached: number;
  /** The copies that have got no further, or that ended here. */
  held: Recipient[];
  /** When the first copy came. */
  time?: number;
}

function placeOf(recipient: Recipient): Place {
  if (recipient.state === "delivered") {
    return "recipient";
  }
  return recipient.place === "adapter" ? "recipient-adapter" : "hub";
}

function earliest(times: number[]): number | undefined {
  return times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : undefined;
}

/** `hasAdapter` tells of recipients that have yet to get anything, and so have no events. */
export function stationsOf(
  journey: Journey,
  recipients: Recipient[],
  hasAdapter: (queue: string) => boolean,
): Station[] {
  const queues = new Set(recipients.map((each) => each.queue));
  const eventsAt = (hop: JourneyEvent["hop"]) => journey.events.filter((each) => each.hop === hop);
  const heldAt = (place: Place) => recipients.filter((each) => placeOf(each) === place);
  const passed = (place: Place, time?: number) => ({ place, total: 1, reached: 1, held: [], time });

  const accepted = eventsAt("source-adapter")[0]?.timestamp;
  const stations: Station[] = [passed("source", accepted ?? journey.arrived_at)];
  if (accepted !== undefined) {
    stations.push(passed("source-adapter", accepted));
  }
  stations.push({ ...passed("hub", journey.arrived_at), held: heldAt("hub") });

  const stored = eventsAt("recipient-adapter").filter((each) => queues.has(each.queue ?? ""));
  const storedFor = new Set(stored.map((each) => each.queue));
  const linked = recipients.filter((each) => storedFor.has(each.queue) || hasAdapter(each.queue));
  if (linked.length > 0) {
    // One that has come back parked was there, but one that is replayed has yet to go again.
    const reached = linked.filter(
      (each) => placeOf(each) !== "hub" || (each.state === "parked" && storedFor.has(each.queue)),
    ).length;
    stations.push({
      place: "recipient-adapter",
      total: linked.length,
      reached,
      held: heldAt("recipient-adapter"),
      time: reached > 0 ? earliest(stored.map((each) => each.timestamp)) : undefined,
    });
  }
  const delivered = heldAt("recipient");
  stations.push({
    place: "recipient",
    total: recipients.length,
    reached: delivered.length,
    held: [],
    time: earliest(delivered.map((each) => each.since)),
  });
  return stations;
}
