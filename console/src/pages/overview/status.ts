// The server's judgement of what is well and what is not, as GET /api/status gives it.
import { POLL_MS, useApi } from "../../lib/hooks";
import { href } from "../../lib/router";
import { can } from "../../lib/session";
import { path, type Query, withQuery } from "../../lib/url";

export const STATES = ["failed", "warning", "ok"] as const;
export const PARTS = ["link", "adapter", "publication", "system"] as const;
export const TILES = ["shops", "central", "brokers", "storage", "parked"] as const;

export type State = (typeof STATES)[number];
export type PartName = (typeof PARTS)[number];
export type PartState = State | "unknown" | "none";
export type TileId = (typeof TILES)[number];
export type Counts = Record<State, number>;

export interface Problem {
  code: string;
  state: State;
  part?: PartName;
  since?: number | null;
  cause?: string;
  count?: number;
  where?: string;
  free?: number;
  used?: number;
  limit?: number;
  skew_ms?: number;
  expires_at?: number;
  subject?: string;
  step?: string;
  connector?: string;
  schedule?: string;
  queue?: string;
  journal?: number;
}

interface Judged {
  state: State;
  figures: Partial<Record<string, number>>;
}

export interface Member extends Judged {
  name: string;
  description?: string;
  vhost?: string;
  groups?: string[];
  paused?: boolean;
  parts?: Record<PartName, PartState>;
  problems: Problem[];
}

export interface Group extends Judged {
  name: string;
  description: string;
  counts: Counts;
}

export interface Tile extends Judged {
  id: TileId;
  counts: Counts;
  problems: { code: string; state: State; count: number }[];
  groups: Group[];
  members: Member[];
}

export interface Status {
  state: State;
  timestamp: number;
  tiles: Tile[];
}

/** It never comes for a reader who may not see it. */
export function useStatus(query?: Query) {
  return useApi<Status>(can("status") ? withQuery("/status", query) : null, { every: POLL_MS });
}

export const sizeOf = ({ ok, warning, failed }: Counts) => ok + warning + failed;
export const holdsSystems = (id: TileId) => id === "shops" || id === "central";
export const tileHref = (id: TileId, query?: Query) => href(`/status/${id}`, query);
export const systemHref = (address: string) => href(path`/systems/${address}`);

/** Where this reader can learn most about a member. */
export function memberHref(tile: TileId, { name, vhost = "/", figures }: Member): string {
  if (holdsSystems(tile)) {
    return systemHref(name);
  }
  if (tile !== "parked") {
    return tileHref(tile);
  }
  const state = figures.parked ? "parked" : "retrying";
  return can("management")
    ? href(path`/queues/${vhost}/${name}`, { tab: state === "parked" ? state : "delayed" })
    : href("/journeys", { recipient: name, state });
}
