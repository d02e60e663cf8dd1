// What a retry policy's stages come to, worked out as the broker does (docs/retries.md).
import { itemOf, listOf, textOf, type Value } from "../../../editor/json";

const unitsMs = { ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 3.6e6, d: 8.64e7 };

/** Such as "2s" or "1.5h". NaN for anything else. */
export function parseSpanMs(value: Value): number {
  const [, count, unit] =
    /^\s*([\d.]+)\s*(ms|s|min|m|h|d)\s*$/.exec(textOf(value).toLowerCase()) ?? [];
  return Math.round(Number(count) * unitsMs[unit as keyof typeof unitsMs]);
}

export interface Stage {
  /** Infinity for a stage without end. */
  attempts: number;
  everyMs: number;
  /** Counted from the first failure. */
  endMs: number;
}

function readStage(value: Value): [attempts: number, everyMs: number] {
  const stage = itemOf(value);
  const attempts = stage.attempts === undefined ? Infinity : Number(stage.attempts);
  if ("within" in stage) {
    return [attempts, Math.floor(parseSpanMs(stage.within) / attempts)];
  }
  const everyMs = parseSpanMs(stage.every);
  return ["for" in stage ? Math.floor(parseSpanMs(stage.for) / everyMs) : attempts, everyMs];
}

/** Those that a message would reach, up to the first that is still being typed. */
export function readStages(stages: Value): { stages: Stage[]; isWhole: boolean } {
  const read: Stage[] = [];
  let endMs = 0;
  for (const [attempts, everyMs] of listOf(stages).map(readStage)) {
    if (endMs === Infinity) {
      break;
    }
    if (!(attempts >= 1 && everyMs >= 1)) {
      return { stages: read, isWhole: false };
    }
    endMs += attempts * everyMs;
    read.push({ attempts, everyMs, endMs });
  }
  return { stages: read, isWhole: true };
}
