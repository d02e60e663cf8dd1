// The words that the pages of alerts share.
import { words } from "../../lib/i18n";

export const t = words({
  alert: ["Alert", "Оповещение"],
  subject: ["About", "Объект"],
  advice: ["What to do", "Что делать"],
  severity: ["Severity", "Важность"],
  warning: ["Warning", "Предупреждение"],
  critical: ["Critical", "Авария"],
  silence: ["Silence", "Заглушить"],
  silences: ["Silences", "Заглушённые"],
  kind: ["Kind", "Вид"],
  actions: ["Actions", "Действия"],
  language: ["Language", "Язык"],
  consoleUrl: ["This console's address", "Адрес этой консоли"],
});

export const LANGUAGES = { en: "English", ru: "Русский" };
