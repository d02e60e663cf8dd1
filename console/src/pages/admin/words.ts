// The words that the administration's pages share.
import { words } from "../../lib/i18n";

export const titles = words({
  users: ["Users", "Пользователи"],
  tokens: ["Tokens", "Токены"],
  vhosts: ["Virtual hosts", "Виртуальные хосты"],
  policies: ["Policies", "Политики"],
  audit: ["Audit log", "Журнал аудита"],
  user: ["User", "Пользователь"],
  tags: ["Tags", "Теги"],
});
