// The words of health, which the overview, a system's page and the adapters share.
import { words } from "../../lib/i18n";

export const tileNames = words({
  shops: ["Shops", "Магазины"],
  central: ["Central systems", "Центральные системы"],
  brokers: ["Brokers", "Брокеры"],
  storage: ["Storage", "Хранилище"],
  parked: ["Parked messages", "Отложенные сообщения"],
});

export const stateNames = words({
  ok: ["Working", "В порядке"],
  warning: ["About to fail", "Под угрозой"],
  failed: ["Failing", "Сбой"],
  unknown: ["Not known", "Нет данных"],
  none: ["None", "Нет"],
});

export const partNames = words({
  link: ["Link", "Связь"],
  adapter: ["Adapter", "Адаптер"],
  publication: ["Publication", "Публикация"],
  system: ["System", "Система"],
});

export const health = words({
  overview: ["Overview", "Обзор"],
  alerts: ["Alerts", "Оповещения"],
  problem: ["What is wrong", "Что не так"],
  waiting: ["Waiting", "Ожидают"],
  parked: ["Parked", "Отложено"],
  retrying: ["Retrying", "Ждут повтора"],
  paused: ["Paused", "Приостановлена"],
  of: ["of", "из"],
});
