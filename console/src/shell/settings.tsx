// The reader's language and theme.
import { language } from "../lib/i18n";
import { useStore } from "../lib/store";
import { themeChoice } from "../lib/theme";
import { Segments } from "../ui";
import { t } from "./words";

const LANGUAGES = [
  { id: "en", label: "English" },
  { id: "ru", label: "Русский" },
] as const;

export function LanguageChoice() {
  return (
    <Segments
      label={t.language}
      choices={LANGUAGES}
      value={language.value}
      onChange={(id) => language.set(id)}
    />
  );
}

export function ThemeChoice() {
  const choices = (["system", "light", "dark"] as const).map((id) => ({ id, label: t[id] }));
  return (
    <Segments
      label={t.theme}
      choices={choices}
      value={useStore(themeChoice)}
      onChange={(id) => themeChoice.set(id)}
    />
  );
}
