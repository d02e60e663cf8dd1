// Times, durations, sizes and counts in the reader's language. Times are in milliseconds.
import { numbers, perLanguage, words } from "./i18n";

const t = words({
  justNow: ["just now", "только что"],
  perSecond: ["/s", "/с"],
  sizes: ["B KiB MiB GiB TiB", "Б КиБ МиБ ГиБ ТиБ"],
  durations: ["d h min s ms", "д ч мин с мс"],
});

const dates = (options: Intl.DateTimeFormatOptions) =>
  perLanguage((locale) => new Intl.DateTimeFormat(locale, options));
const decimals = (options: Intl.NumberFormatOptions) =>
  perLanguage((locale) => new Intl.NumberFormat(locale, options));

const clock = { hour: "2-digit", minute: "2-digit", second: "2-digit" } as const;
const day = { day: "numeric", month: "short" } as const;
const timeOnly = dates(clock);
const timeExact = dates({ ...clock, fractionalSecondDigits: 3 });
const dayAndTime = dates({ ...day, ...clock });
const fullDate = dates({ ...day, year: "numeric" });
const fullTime = dates({ ...day, year: "numeric", ...clock });
const oneDecimal = decimals({ maximumFractionDigits: 1 });
const compact = decimals({ notation: "compact", maximumFractionDigits: 1 });
const percent = decimals({ style: "percent" });
const relative = perLanguage((locale) => new Intl.RelativeTimeFormat(locale));
const lists = perLanguage((locale) => new Intl.ListFormat(locale));

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

export const formatCount = (count: number) => numbers().format(count);
/** "1.2M", for an axis or a tight place. */
export const formatCompact = (count: number) => compact().format(count);
/** Of a fraction from 0 to 1. */
export const formatPercent = (fraction: number) => percent().format(fraction);
/** "a, b and c" */
export const formatList = (items: string[]) => lists().format(items);
export const formatDate = (at: number) => fullDate().format(at);
export const formatDateTime = (at: number) => fullTime().format(at);
/** The time of day to the millisecond. */
export const formatExactTime = (at: number) => timeExact().format(at);

const rounded = (value: number) => oneDecimal().format(value < 100 ? value : Math.round(value));

export const formatRate = (perSecond: number) => rounded(perSecond) + t.perSecond;

/** As short as is clear: no day if it is today, and no year if it is this one. */
export function formatTime(at: number): string {
  const [then, now] = [new Date(at), new Date()];
  if (then.toDateString() === now.toDateString()) {
    return timeOnly().format(at);
  }
  return (then.getFullYear() === now.getFullYear() ? dayAndTime : fullTime)().format(at);
}

/** "5 minutes ago", or "in 20 seconds". */
export function formatAgo(at: number): string {
  const ahead = at - Date.now();
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ahead) >= size) ?? [];
  return unit && (ahead > 0 || ahead < -5000)
    ? relative().format((ahead > 0 ? Math.round : Math.trunc)(ahead / size), unit)
    : t.justNow;
}

/** The two largest units: "2 h 5 min", "1.5 s", "12 ms". */
export function formatDuration(milliseconds: number): string {
  const names = t.durations.split(" ");
  const part = (amount: number, unit: number) => `${rounded(amount)}\u00a0${names[unit] ?? ""}`;
  const index = UNITS.findIndex(([, size]) => milliseconds >= size);
  const size = UNITS[index]?.[1];
  const smaller = UNITS[index + 1]?.[1];
  if (!size) {
    return part(milliseconds, UNITS.length);
  }
  if (!smaller) {
    const seconds = milliseconds / size;
    return part(seconds < 10 ? seconds : Math.floor(seconds), index);
  }
  const rest = Math.floor((milliseconds % size) / smaller);
  return part(Math.floor(milliseconds / size), index) + (rest ? ` ${part(rest, index + 1)}` : "");
}

export function formatSize(bytes: number): string {
  const names = t.sizes.split(" ");
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), names.length - 1);
  return `${rounded(bytes / 1024 ** power)}\u00a0${names[power] ?? ""}`;
}
