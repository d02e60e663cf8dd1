// The two sorts of policy, which differ in who may change them and in what they may set.
import { words } from "../../../lib/i18n";
import type { Need } from "../../../lib/session";

export type Sort = "policies" | "operator-policies";

export const SORTS = {
  policies: { needs: "policymaker", fresh: "/new/policy" },
  "operator-policies": { needs: "administrator", fresh: "/new/operator-policy" },
} satisfies Record<Sort, { needs: Need; fresh: string }>;

export const sortNames = words({
  policies: ["Policies", "Политики"],
  "operator-policies": ["Operator policies", "Политики оператора"],
});

export const newNames = words({
  policies: ["New policy", "Новая политика"],
  "operator-policies": ["New operator policy", "Новая политика оператора"],
});

export const parts = words({
  pattern: ["Pattern of names", "Шаблон имён"],
  applyTo: ["Applies to", "Действует на"],
  priority: ["Priority", "Приоритет"],
  settings: ["Settings", "Настройки"],
});

export const targets = words({
  all: ["Queues and exchanges", "Очереди и обменники"],
  queues: ["Queues", "Очереди"],
  exchanges: ["Exchanges", "Обменники"],
});
