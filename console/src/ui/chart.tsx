// Values over time: a chart with axes and a legend, and a sparkline with neither.
import "uplot/dist/uPlot.min.css";
import "./chart.css";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { formatCompact, formatCount, formatTime } from "../lib/format";
import { language, words } from "../lib/i18n";
import { useStore } from "../lib/store";
import { theme } from "../lib/theme";

const t = words({ collecting: ["No samples yet", "Данных пока нет"] });

export type Point = readonly [at: number, value: number];

export interface Series {
  label: string;
  /** Oldest first. */
  points: Point[];
}

/** A `…_details` of the API. */
export interface Details {
  rate?: number;
  samples?: { timestamp: number; sample: number }[];
}

/** The history of a level, such as a queue's length. */
export function levels(details: Details | undefined): Point[] {
  return (details?.samples ?? []).map((each): Point => [each.timestamp, each.sample]).reverse();
}

/** The history of a counter, as its growth in a second. */
export function rates(details: Details | undefined): Point[] {
  return levels(details).flatMap(([at, value], index, all): Point[] => {
    const before = all[index - 1];
    return before ? [[at, (Math.max(value - before[1], 0) * 1000) / (at - before[0])]] : [];
  });
}

/** No quarters, which a label with one decimal would round. */
const STEPS = Array.from({ length: 16 }, (_, power) =>
  [0.1, 0.2, 0.5].map((step) => step * 10 ** power),
).flat();

function options(labels: string[], height: number, onCursor: (at?: number) => void): uPlot.Options {
  const style = getComputedStyle(document.body);
  const colour = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const axis = {
    stroke: colour("muted"),
    font: `12px ${style.fontFamily}`,
    ticks: { show: false },
  };
  const clock = (at: number, step: number) =>
    new Date(at).toTimeString().slice(0, step < 60_000 ? 8 : 5);
  return {
    width: 0,
    height,
    ms: 1,
    padding: [8, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: { y: { range: (_plot, _least, most) => [0, Math.max(most * 1.1, 1)] } },
    hooks: { setCursor: [(plot) => onCursor(plot.data[0][plot.cursor.idx ?? -1])] },
    axes: [
      {
        ...axis,
        size: 28,
        space: 90,
        grid: { show: false },
        values: (_plot, ticks, _axis, _space, step) => ticks.map((at) => clock(at, step)),
      },
      {
        ...axis,
        size: 54,
        incrs: STEPS,
        grid: { stroke: colour("line"), width: 1 },
        values: (_plot, ticks) => ticks.map(formatCompact),
      },
    ],
    series: [
      {},
      ...labels.map((label, index) => {
        const stroke = colour(`series-${(index % 5) + 1}`);
        // The build may have shortened the colour, so its transparency is not simply appended.
        const fill = index === 0 ? `color-mix(in srgb, ${stroke} 10%, transparent)` : undefined;
        return { label, stroke, fill, width: 2, spanGaps: true, points: { show: false } };
      }),
    ],
  };
}

function aligned(series: Series[]): uPlot.AlignedData {
  return uPlot.join(
    series.map(({ points }) => [points.map(([at]) => at), points.map(([, value]) => value)]),
  );
}

interface ChartProps {
  label: string;
  series: Series[];
  /** How the legend shows a value. */
  format?: (value: number) => string;
  height?: number;
}

/** Its legend gives the latest values, or those under the pointer. */
export function TimeChart({ label, series, format = formatCount, height = 180 }: ChartProps) {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const [cursor, setCursor] = useState<number>();
  const labels = series.map((each) => each.label);
  const looks = [useStore(theme), useStore(language), height, ...labels].join();
  useLayoutEffect(() => {
    const element = frame.current as HTMLElement;
    const made = new uPlot(
      { ...options(labels, height, setCursor), width: element.clientWidth },
      aligned(series),
      element,
    );
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [looks]);
  useLayoutEffect(() => plot.current?.setData(aligned(series)), [series]);
  const isEmpty = series.every(({ points }) => points.length < 2);
  return (
    <figure class="chart" data-empty={isEmpty}>
      <div ref={frame} class="chart-plot" role="img" aria-label={label} style={{ height }} />
      {isEmpty && <p class="chart-empty muted">{t.collecting}</p>}
      <figcaption class="row small">
        {series.map(({ label, points }, index) => {
          const point = cursor === undefined ? points.at(-1) : points.find(([at]) => at === cursor);
          return (
            <span key={label}>
              <i style={{ background: `var(--series-${(index % 5) + 1})` }} />
              <span class="muted">{label}</span> <strong>{point && format(point[1])}</strong>
            </span>
          );
        })}
        {cursor !== undefined && <span class="muted">{formatTime(cursor)}</span>}
      </figcaption>
    </figure>
  );
}

/** Decoration beside a figure. It is SVG, since a table may have fifty. */
export function Sparkline({ points }: { points: Point[] }) {
  const most = Math.max(...points.map(([, value]) => value)) || 1;
  const line = points
    .map(
      ([, value], index) =>
        `${(index * 100) / (points.length - 1 || 1)},${23 - (value / most) * 21}`,
    )
    .join(" ");
  return (
    <svg class="sparkline" viewBox="0 0 100 24" preserveAspectRatio="none" aria-hidden="true">
      <polygon points={`0,24 ${line} 100,24`} />
      <polyline points={line} />
    </svg>
  );
}
