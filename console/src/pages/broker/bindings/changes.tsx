// Binding and unbinding.
import { useState } from "preact/hooks";
import { api, ApiError, toApiError } from "../../../lib/api";
import { words } from "../../../lib/i18n";
import { path } from "../../../lib/url";
import { Button, confirm, FormDialog, type Pairs, Segments, TextField } from "../../../ui";
import { DestinationPicker, type DestinationType, exchangePath, nouns } from "../names";
import { describeTable, TableField, tableOf } from "../table_field";
import { type Binding, bindingsPath } from "./binding";

const t = words({
  title: ["New binding", "Новая привязка"],
  bind: ["Bind", "Привязать"],
  bound: ["The binding is added", "Привязка добавлена"],
  from: ["From the exchange", "Из обменника"],
  to: ["Leads to", "Куда ведёт"],
  queue: ["There is no such queue.", "Такой очереди нет."],
  exchange: ["There is no such exchange.", "Такого обменника нет."],
  unbind: ["Unbind", "Отвязать"],
  unbindTitle: ["Remove the binding?", "Удалить привязку?"],
  unbindText: [
    ({ source, destination }: Binding) =>
      `Messages will no longer go from “${source}” to “${destination}” by this binding.`,
    ({ source, destination }: Binding) =>
      `Сообщения больше не пойдут из «${source}» в «${destination}» по этой привязке.`,
  ],
  unbound: ["The binding is removed", "Привязка удалена"],
});

interface BindProps {
  vhost: string;
  /** The end that is already known, which the dialog does not ask for. */
  source?: string;
  queue?: string;
  onClose: () => void;
}

function BindDialog({ vhost, onClose, ...given }: BindProps) {
  const [source, setSource] = useState(given.source ?? "");
  const [type, setType] = useState<DestinationType>("queue");
  const [destination, setDestination] = useState(given.queue ?? "");
  const [key, setKey] = useState("");
  const [pairs, setPairs] = useState<Pairs>([]);
  // The broker does not say which end is missing.
  const explain = async (error: unknown) => {
    if (toApiError(error).status !== 404) {
      throw error;
    }
    const hasSource = await api.get(exchangePath(vhost, source)).then(Boolean, () => false);
    throw hasSource
      ? new ApiError(404, t[type], "/destination")
      : new ApiError(404, t.exchange, "/source");
  };
  const bind = () => {
    const target = bindingsPath(vhost, { source, destination, destination_type: type });
    return api.post(target, { routing_key: key, arguments: tableOf(pairs) }).catch(explain);
  };
  return (
    <FormDialog title={t.title} action={t.bind} run={bind} done={t.bound} onClose={onClose}>
      {given.source === undefined && (
        <DestinationPicker
          label={t.from}
          pointer="/source"
          vhost={vhost}
          type="exchange"
          required
          value={source}
          onChange={setSource}
        />
      )}
      {given.queue === undefined && (
        <>
          <Segments
            label={t.to}
            choices={(["queue", "exchange"] as const).map((id) => ({ id, label: nouns[id] }))}
            value={type}
            onChange={setType}
          />
          <DestinationPicker
            {...{ vhost, type }}
            pointer="/destination"
            required
            value={destination}
            onChange={setDestination}
          />
        </>
      )}
      <TextField label={nouns.key} pointer="/routing_key" mono value={key} onChange={setKey} />
      <TableField
        of="arguments"
        pointer="/arguments"
        names={["x-match"]}
        value={pairs}
        onChange={setPairs}
      />
    </FormDialog>
  );
}

export function BindButton(props: Omit<BindProps, "onClose">) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon="plus" onClick={() => setOpen(true)}>
        {t.title}
      </Button>
      {open && <BindDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

export const conditionOf = (binding: Binding) =>
  [binding.routing_key, describeTable(binding.arguments)].filter(Boolean).join(", ");

function askToUnbind(vhost: string, binding: Binding): void {
  const condition = conditionOf(binding);
  confirm({
    title: t.unbindTitle,
    text: (
      <div class="stack tight">
        <p>{t.unbindText(binding)}</p>
        {condition && <pre>{condition}</pre>}
      </div>
    ),
    action: t.unbind,
    danger: true,
    done: t.unbound,
    run: () => api.delete(bindingsPath(vhost, binding) + path`/${binding.properties_key ?? ""}`),
  });
}

export function UnbindButton({ vhost, binding }: { vhost: string; binding: Binding }) {
  const way = `${binding.source} → ${binding.destination}`;
  return (
    <Button
      kind="quiet"
      small
      icon="close"
      label={`${t.unbind}: ${way} ${conditionOf(binding)}`.trim()}
      onClick={() => askToUnbind(vhost, binding)}
    />
  );
}
