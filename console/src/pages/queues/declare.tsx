// Declaring a queue.
import { useState } from "preact/hooks";
import { api, ApiError, toApiError } from "../../lib/api";
import { words } from "../../lib/i18n";
import { navigate } from "../../lib/router";
import { common } from "../../lib/words";
import { CheckField, FormDialog, NumberField, type Pairs, Picker, TextField } from "../../ui";
import { DestinationPicker, useVhost, VhostField } from "../broker/names";
import { TableField, tableOf } from "../broker/table_field";
import { queueHref, queuePath, terms } from "./queue";

export const declareWords = words({
  title: ["New queue", "Новая очередь"],
  done: ["The queue is declared", "Очередь объявлена"],
  exists: ["There is a queue with this name already.", "Очередь с таким именем уже есть."],
  length: ["Most messages", "Предел числа сообщений"],
  lifetime: ["A message’s lifetime, s", "Срок жизни сообщения, с"],
  unlimited: ["No limit", "Без предела"],
  retry: ["Retry policy", "Политика повторов"],
  deadLetters: ["Dead-letter exchange", "Обменник недоставленных"],
});
const t = declareWords;

const OTHER_ARGUMENTS = [
  "x-max-length-bytes",
  "x-overflow",
  "x-dead-letter-routing-key",
  "x-max-priority",
  "x-expires",
  "x-single-active-consumer",
  "x-consumer-timeout",
  "x-deduplicate",
];

export function DeclareDialog({ onClose }: { onClose: () => void }) {
  const [draft, setDraft] = useState({
    vhost: useVhost(),
    name: "",
    durable: true,
    auto_delete: false,
    length: undefined as number | undefined,
    lifetimeS: undefined as number | undefined,
    retry: "",
    deadLetters: "",
    pairs: [] as Pairs,
  });
  const edit = <Key extends keyof typeof draft>(key: Key) => ({
    value: draft[key],
    onChange: (value: (typeof draft)[Key]) => setDraft((last) => ({ ...last, [key]: value })),
  });
  const declare = async () => {
    const { durable, auto_delete, length, lifetimeS, retry, deadLetters, pairs } = draft;
    const table = {
      "x-max-length": length,
      "x-message-ttl": lifetimeS && Math.round(lifetimeS * 1000),
      "x-retry-policy": retry || undefined,
      "x-dead-letter-exchange": deadLetters || undefined,
      ...tableOf(pairs),
    };
    const body = { durable, auto_delete, arguments: table };
    const headers = { "If-None-Match": "*" };
    await api.put(queuePath(draft), body, { headers }).catch((thrown: unknown) => {
      // The name is in the path, so a refusal of it points at no field.
      const { status, message, field } = toApiError(thrown);
      const isName = status === 401 || status === 412;
      throw new ApiError(status, status === 412 ? t.exists : message, isName ? "/name" : field);
    });
    navigate(queueHref(draft));
  };
  const limit = { min: 0, placeholder: t.unlimited };
  return (
    <FormDialog title={t.title} action={common.create} run={declare} done={t.done} {...{ onClose }}>
      <VhostField {...edit("vhost")} />
      <TextField label={common.name} pointer="/name" required {...edit("name")} />
      <div class="stack tight">
        <CheckField label={terms.durable} {...edit("durable")} />
        <CheckField label={terms.autoDelete} {...edit("auto_delete")} />
      </div>
      <div class="fields">
        <NumberField label={t.length} {...limit} {...edit("length")} />
        <NumberField label={t.lifetime} {...limit} {...edit("lifetimeS")} />
        <Picker label={t.retry} source="/retry-policies" {...edit("retry")} />
        <DestinationPicker
          label={t.deadLetters}
          vhost={draft.vhost}
          type="exchange"
          {...edit("deadLetters")}
        />
      </div>
      <TableField of="arguments" pointer="/arguments" names={OTHER_ARGUMENTS} {...edit("pairs")} />
    </FormDialog>
  );
}
