// An adapter's health, as GET /api/adapters gives it.
import { words } from "../../lib/i18n";
import { path } from "../../lib/url";
import type { State } from "../overview/status";

export interface Connector {
  role: "source" | "recipient";
  kind: string;
  name: string;
  state: string;
  cause: string | null;
  last_success: number | null;
}

export interface Adapter {
  address: string;
  state: State;
  reason: string;
  link: {
    state: "up" | "down" | "none";
    since?: number;
    peer?: string;
    round_trip_ms?: number | null;
  };
  adapter: {
    version?: string;
    started_at?: number;
    command?: { id: string; state: "running" | "failed"; step: string; cause: string } | null;
  };
  backlog: Partial<Record<"at_hub" | "to_hub" | "to_system", number>>;
  disk: { free: number; total: number } | null;
  clock_skew_ms: number | null;
  last_seen: number | null;
  connectors: Connector[];
}

export const adapterPath = (address: string) => path`/adapters/${address}`;

export const terms = words({
  adapters: ["Adapters", "Адаптеры"],
  enrol: ["Enrol an adapter", "Подключить адаптер"],
  version: ["Version", "Версия"],
  lastSeen: ["Last report", "Последний отчёт"],
});
