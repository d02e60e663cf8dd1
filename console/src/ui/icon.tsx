// Line icons on a grid of 24. They are decoration: the text beside one says what it means.

const ring = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const RING = ring(12, 12, 9);

const PATHS = {
  adapter: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  arrowDown: "M12 5v14M6 13l6 6 6-6",
  arrowRight: "M5 12h14M13 6l6 6-6 6",
  arrowUp: "M12 19V5M6 11l6-6 6 6",
  bad: `${RING}M9 9l6 6M15 9l-6 6`,
  bell: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 21h4",
  block: `${RING}M6 6l12 12`,
  check: "M5 13l4.5 4.5L19 7",
  chevronDown: "M6 9l6 6 6-6",
  chevronLeft: "M15 6l-6 6 6 6",
  chevronRight: "M9 6l6 6-6 6",
  clock: `${RING}M12 7v5l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  connection: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M4 20h16",
  edit: "M4 20l1-5L16 4l4 4L9 19zM13 7l4 4",
  exchange: "M3 12h6l6-7h6M9 12h12M9 12l6 7h6",
  eye: `M2 12q4-7 10-7t10 7q-4 7-10 7T2 12${ring(12, 12, 3)}`,
  file: "M6 3h8l5 5v13H6zM13 3v6h6",
  filter: "M4 5h16l-6 8v6l-4 1v-7z",
  folder: "M3 5h6l2 3h10v11H3z",
  globe: `${RING}M3 12h18M12 3q-8 9 0 18q8-9 0-18`,
  group: "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",
  history: "M4 9a8.5 8.5 0 1 1 0 6M3 4v5h5M12 8v4l3 2",
  hub: `${ring(12, 12, 3)}M12 3v6M12 15v6M4.4 7.5l5 3M14.6 13.5l5 3M19.6 7.5l-5 3M9.4 13.5l-5 3`,
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  info: `${RING}M12 11v5M12 8v.1`,
  journey: `${ring(5, 18, 2)}${ring(19, 6, 2)}M7 18h8a3 3 0 0 0 0-6H9a3 3 0 0 1 0-6h8`,
  key: `${ring(8, 16, 4)}M11 13l9-9M16 8l3 3`,
  link: "M9 15l6-6M11 6l1-1a4.5 4.5 0 0 1 7 7l-1 1M13 18l-1 1a4.5 4.5 0 0 1-7-7l1-1",
  list: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  logOut: "M10 4H4v16h6M10 12h11M17 8l4 4-4 4",
  menu: "M4 6h16M4 12h16M4 18h16",
  moon: "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10",
  more: `${ring(5, 12, 0.7)}${ring(12, 12, 0.7)}${ring(19, 12, 0.7)}`,
  neutral: `${RING}M8 12h8`,
  ok: `${RING}M8 12.5l3 3 5-6`,
  overview: "M4 4h6v8H4zM14 4h6v4h-6zM14 12h6v8h-6zM4 16h6v4H4z",
  parked: "M4 4h16v16H4zM10 16V8h3a2.5 2.5 0 0 1 0 5h-3",
  pause: "M8 5v14M16 5v14",
  play: "M7 4l13 8-13 8z",
  plus: "M12 5v14M5 12h14",
  pulse: "M3 12h4l3-8 4 16 3-8h4",
  queue: "M3 7h18v10H3zM9 7v10M15 7v10",
  retry: "M20 9a8.5 8.5 0 1 0 0 6M21 4v5h-5",
  route: "M12 3v3M12 13v8M5 6h12l3 3.5-3 3.5H5z",
  search: `${ring(11, 11, 7)}M16 16l5 5`,
  send: "M21 3L3 10l7 4 4 7zM10 14L21 3",
  server: "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h.1M8 16.5h.1",
  settings: `M4 7h9M19 7h1M4 17h1M11 17h9${ring(16, 7, 3)}${ring(8, 17, 3)}`,
  shield: "M12 3l8 3v6q0 6-8 9q-8-3-8-9V6z",
  shop: "M3 10l2-6h14l2 6zM5 10v10h14V10M10 20v-5h4v5",
  storage: "M4 6a8 3 0 0 0 16 0a8 3 0 0 0-16 0v12a8 3 0 0 0 16 0V6M4 12a8 3 0 0 0 16 0",
  sun: `${ring(12, 12, 4)}M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1 1M18 18l1 1M5 19l1-1M18 6l1-1`,
  system: "M3 4h18v12H3zM8 20h8M12 16v4",
  terminal: "M3 4h18v16H3zM7 9l3 3-3 3M13 15h4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  upload: "M12 16V5M7 9l5-5 5 5M4 20h16",
  user: `${ring(12, 8, 4)}M4 21q1-6 8-6t8 6`,
  warn: "M12 3l10 17H2zM12 10v4M12 17v.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name, size = 16 }: { name: IconName; size?: number }) {
  return (
    <svg
      class="icon"
      width={size}
      height={size}
      viewBox="0 0 24 24"
      aria-hidden="true"
      fill="none"
      stroke="currentColor"
      stroke-width="1.9"
      stroke-linecap="round"
      stroke-linejoin="round"
    >
      <path d={PATHS[name]} />
    </svg>
  );
}
