// Works out what the text in the search box is: an id, an object, a system or a data type.
import { api, type Paged } from "../../lib/api";
import { can } from "../../lib/session";
import type { Outline } from "./journey";

const INDEXED = ["id", "correlation_id", "object_id"] as const;
export const SCANNED = ["data_type", "source", "recipient"] as const;
export const FIELDS = [...INDEXED, ...SCANNED];

export type Field = (typeof FIELDS)[number];

export interface Meaning {
  field: Field;
  value: string;
}

export interface Meanings {
  /** Those worth showing, the likeliest first. */
  all: Meaning[];
  /** The one message that the text is the id of, if it is nothing else. */
  only?: Outline;
}

const MOST_SYSTEMS = 5;
/** A common data type is found at once, but a search for a wrong one reads for seconds. */
const PATIENCE_MS = 300;

async function sample({ field, value }: Meaning, limit = 1): Promise<Outline[]> {
  return (await api.get<{ journeys: Outline[] }>("/journeys", { [field]: value, limit })).journeys;
}

async function thoseThatFind(meanings: Meaning[]): Promise<Meaning[]> {
  const samples = await Promise.all(meanings.map((meaning) => sample(meaning)));
  return meanings.filter((_, at) => samples[at]?.length);
}

/** By a piece of the address or of the description, such as "0417" or a town. */
async function systemsLike(text: string): Promise<string[]> {
  if (!can("bus")) {
    return [];
  }
  const query = { name: text, columns: "address", page: 1, page_size: MOST_SYSTEMS };
  const { items } = await api.get<Paged<{ address: string }>>("/systems", query);
  const addresses = items.map(({ address }) => address);
  return addresses.includes(text) ? [text] : addresses;
}

export async function meaningsOf(text: string): Promise<Meanings> {
  const as = (field: Field) => ({ field, value: text });
  const [withId, keyed, systems] = await Promise.all([
    sample(as("id"), 2),
    thoseThatFind([as("correlation_id"), as("object_id")]),
    systemsLike(text),
  ]);
  const ofSystems = systems.flatMap((value): Meaning[] => [
    { field: "source", value },
    { field: "recipient", value },
  ]);
  if (withId.length > 0) {
    // The errors that a message has caused have its id as their correlation id.
    const isAlone = withId.length === 1 && systems.length === 0;
    const isObjectToo = keyed.some(({ field }) => field === "object_id");
    const only = isAlone && !isObjectToo ? withId[0] : undefined;
    return { all: [as("id"), ...keyed, ...ofSystems], only };
  }
  if (keyed.length > 0) {
    return { all: [...keyed, ...ofSystems] };
  }
  if (systems.length === 0) {
    return { all: await thoseThatFind(SCANNED.map(as)) };
  }
  // A system that only receives should not open with an empty list of what it has sent.
  const found = await Promise.race([
    thoseThatFind([as("data_type"), ...ofSystems.slice(0, 2)]),
    new Promise<Meaning[]>((resolve) => setTimeout(resolve, PATIENCE_MS, [])),
  ]);
  const [best] = found;
  return { all: best ? [best, ...ofSystems.filter((each) => each !== best)] : ofSystems };
}
