// A cluster as GET /api/cluster gives it, and its states in words.
import { useLayoutEffect, useState } from "preact/hooks";
import { POLL_MS, useApi } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import type { Tone } from "../../../ui";

export interface Node {
  name: string;
  state: "running" | "stopping" | "retiring" | "stopped" | "dead";
  address: string;
  version: string;
  /** Null once it is stopped or dead. */
  uptime: number | null;
  journals: number[];
}

export interface Journal {
  number: number;
  node: string | null;
  state: "running" | "moving" | "starting" | "unheld" | "failing";
  moving_to: string | null;
  trouble: string | null;
  queues: number;
  messages: number;
}

export interface Cluster {
  clustered: true;
  name: string;
  settled: boolean;
  nodes: Node[];
  journals: Journal[];
  database: { single: boolean; standbys: string; size: number; trouble: string | null };
}

export type State = Node["state"] | Journal["state"];

export const stateNames = words({
  running: ["Running", "Работает"],
  stopping: ["Stopping", "Останавливается"],
  retiring: ["Retiring", "Выводится"],
  stopped: ["Stopped", "Остановлен"],
  dead: ["Lost", "Потерян"],
  moving: ["Moving", "Переезжает"],
  starting: ["Starting", "Запускается"],
  unheld: ["Has no node", "Без узла"],
  failing: ["Failing", "Сбой"],
});

export const TONES: Record<State, Tone> = {
  running: "ok",
  stopping: "warn",
  retiring: "warn",
  stopped: "warn",
  dead: "bad",
  moving: "info",
  starting: "info",
  unheld: "bad",
  failing: "bad",
};

const HURRIED_MS = 1000;

/** It asks more often while journals move, or while the one that answers does. */
export function useCluster() {
  const [every, setEvery] = useState(POLL_MS);
  const cluster = useApi<Cluster | { clustered: false; node: string }>("/cluster", { every });
  const { data, error } = cluster;
  const isMoving = data?.clustered && (!data.settled || error !== undefined);
  useLayoutEffect(() => setEvery(isMoving ? HURRIED_MS : POLL_MS), [isMoving]);
  return cluster;
}
