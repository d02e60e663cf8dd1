// Light or dark: the reader's choice, or else the system's.
import { preference, Store } from "./store";

export const themeChoice = preference("theme", ["system", "light", "dark"], "system");

/** What is in force, for what CSS cannot reach, such as a canvas. */
export const theme = new Store<"light" | "dark">("light");

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function apply(): void {
  const system = systemIsDark.matches ? "dark" : "light";
  const chosen = themeChoice.value === "system" ? system : themeChoice.value;
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}

systemIsDark.addEventListener("change", apply);
themeChoice.watch(apply);
apply();
