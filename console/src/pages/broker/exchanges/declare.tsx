// Declaring an exchange.
import { useState } from "preact/hooks";
import { api } from "../../../lib/api";
import { wordFor, words } from "../../../lib/i18n";
import { href, navigate } from "../../../lib/router";
import { common } from "../../../lib/words";
import { CheckField, FormDialog, type Pairs, SelectField, TextField } from "../../../ui";
import { blameName } from "../blame";
import { DestinationPicker, exchangePath, useVhost, VhostField } from "../names";
import { TableField, tableOf } from "../table_field";
import { DELAYED_TYPE, features, ROUTING_TYPES, typeMeanings } from "./exchange";

export const declareWords = words({
  title: ["New exchange", "Новый обменник"],
  done: ["The exchange is declared", "Обменник объявлен"],
  delays: ["Can delay messages", "Может задерживать сообщения"],
  alternateHint: [
    "It gets the messages that match no binding.",
    "Получает сообщения, которые не подошли ни под одну привязку.",
  ],
});
const t = declareWords;

export function DeclareDialog({ onClose }: { onClose: () => void }) {
  const [draft, setDraft] = useState({
    vhost: useVhost(),
    name: "",
    type: "topic",
    durable: true,
    auto_delete: false,
    internal: false,
    delays: false,
    alternate: "",
    pairs: [] as Pairs,
  });
  const edit = <Key extends keyof typeof draft>(key: Key) => ({
    value: draft[key],
    onChange: (value: (typeof draft)[Key]) => setDraft({ ...draft, [key]: value }),
  });
  const { vhost, name, type, delays, alternate, pairs, ...flags } = draft;
  const declare = async () => {
    const body = {
      ...flags,
      type: delays ? DELAYED_TYPE : type,
      arguments: {
        ...tableOf(pairs),
        ...(delays && { "x-delayed-type": type }),
        ...(alternate && { "alternate-exchange": alternate }),
      },
    };
    await api.put(exchangePath(vhost, name), body).catch(blameName(name, "/name"));
    navigate(href(exchangePath(vhost, name)));
  };
  return (
    <FormDialog title={t.title} action={common.create} run={declare} done={t.done} {...{ onClose }}>
      <VhostField {...edit("vhost")} />
      <TextField label={common.name} pointer="/name" required {...edit("name")} />
      <SelectField
        label={common.type}
        options={ROUTING_TYPES}
        hint={wordFor(typeMeanings, type)}
        {...edit("type")}
      />
      <div class="stack tight">
        <CheckField label={features.durable} {...edit("durable")} />
        <CheckField label={features.autoDelete} {...edit("auto_delete")} />
        <CheckField label={features.internal} {...edit("internal")} />
        <CheckField
          label={t.delays}
          hint={delays && typeMeanings[DELAYED_TYPE]}
          {...edit("delays")}
        />
      </div>
      <DestinationPicker
        label={features.alternate}
        hint={t.alternateHint}
        vhost={vhost}
        type="exchange"
        {...edit("alternate")}
      />
      <TableField of="arguments" pointer="/arguments" {...edit("pairs")} />
    </FormDialog>
  );
}
