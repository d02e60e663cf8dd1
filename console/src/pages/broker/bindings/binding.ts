// Bindings, the way that a key takes through them, and their grouping into a map's branches.
import { path } from "../../../lib/url";
import type { DestinationType } from "../names";
import { describeTable, type FieldTable } from "../table_field";

export interface Binding {
  source: string;
  destination: string;
  destination_type: DestinationType;
  routing_key: string;
  arguments: FieldTable;
  /** Only a binding that can be removed has it. */
  properties_key?: string;
  /** An alternate exchange, and the default exchange's rule, are drawn as bindings too. */
  via?: "binding" | "default" | "alternate";
}

/** Where a key would go. */
export interface Way {
  routed: boolean;
  queues: string[];
  steps: Binding[];
}

/** One key, and all that is bound with it. */
export interface Branch {
  id: string;
  sample: Binding;
  lit: boolean;
  bindings: Binding[];
}

/** There may be thousands, and they seldom change. A change made here reloads them at once. */
export const BINDINGS_POLL_MS = 60_000;

export function bindingsPath(vhost: string, binding: Omit<Binding, "routing_key" | "arguments">) {
  const letter = binding.destination_type === "queue" ? "q" : "e";
  return path`/bindings/${vhost}/e/${binding.source}/${letter}/${binding.destination}`;
}

export const destinationId = (binding: Binding) =>
  `${binding.destination_type} ${binding.destination}`;

function branchId({ via, routing_key, arguments: table }: Binding): string {
  return via === "alternate" ? via : `${routing_key}\n${describeTable(table)}`;
}

function matches(binding: Binding, sought: string): boolean {
  return `${branchId(binding)}\n${binding.destination}`.toLowerCase().includes(sought);
}

/**
 * Those that `steps` lights come first. The bindings of a branch match or miss together, since
 * they have one key and the same arguments.
 */
export function branchesOf(bindings: Binding[], steps: Binding[], filter: string): Branch[] {
  const lit = new Set(steps.map(branchId));
  const known = new Set(bindings.map(branchId));
  const unlisted = steps.filter((step) => !known.has(branchId(step)));
  const sought = filter.toLowerCase();
  const branches = new Map<string, Branch>();
  for (const binding of [...bindings, ...unlisted]) {
    if (!sought || matches(binding, sought)) {
      const id = branchId(binding);
      const branch = branches.get(id) ?? { id, sample: binding, lit: lit.has(id), bindings: [] };
      branch.bindings.push(binding);
      branches.set(id, branch);
    }
  }
  return [...branches.values()].sort(
    (a, b) => Number(b.lit) - Number(a.lit) || b.bindings.length - a.bindings.length,
  );
}
