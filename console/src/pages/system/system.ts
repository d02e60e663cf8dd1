// A system, as GET /api/systems/{address} gives it.
import type { Connector } from "../adapters/adapter";

export interface System {
  address: string;
  description?: string;
  user?: string;
  state: "pull" | "push" | "adapter" | "paused" | "unreachable";
  paused: boolean;
  member_of: string[];
  endpoint?: { url: string };
  publication?: { url: string };
  recipient?: object;
  connectors?: Connector[];
  /** Only once an adapter has connected. */
  link?: object | null;
  messages_ready: number;
  messages_unacknowledged: number;
  messages_delayed: number;
  messages_parked: number;
  delivery: {
    response_time?: number | null;
    last_delivery?: number | null;
    next_probe?: number | null;
  } | null;
}

/** The hub delivers to it by itself, so it can have no adapter. */
export const isCalled = (system: System) =>
  Boolean(system.endpoint ?? system.publication ?? system.recipient);
