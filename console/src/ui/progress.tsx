// Bars: how far a job has come, and how a whole divides.
import "./progress.css";
import type { Tone } from "./badge";

export function Progress(props: { label: string; value: number; max: number; tone?: Tone }) {
  const { label, value, max, tone = "info" } = props;
  return (
    <div
      class={`bar tone-${tone}`}
      role="progressbar"
      aria-label={label}
      aria-valuenow={Math.min(value, max)}
      aria-valuemax={max}
    >
      <i style={{ width: `${max > 0 ? Math.min(value / max, 1) * 100 : 0}%` }} />
    </div>
  );
}

/** Decoration for figures that are also given in words. One in 500 is still wide enough to see. */
export function Shares({ parts }: { parts: { tone: Tone; count: number }[] }) {
  return (
    <div class="bar shares" aria-hidden="true">
      {parts.map(
        ({ tone, count }, index) =>
          count > 0 && <i key={index} class={`tone-${tone}`} style={{ flexGrow: count }} />,
      )}
    </div>
  );
}
