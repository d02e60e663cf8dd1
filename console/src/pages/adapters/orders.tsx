// What an administrator can order an adapter to do. Each order asks first.
import { api } from "../../lib/api";
import { words } from "../../lib/i18n";
import { can } from "../../lib/session";
import { Button, type ButtonProps, confirm, Notice } from "../../ui";
import { type Adapter, adapterPath } from "./adapter";

const verbs = words({
  restart: ["Restart", "Перезапустить"],
  retry: ["Retry the step", "Повторить шаг"],
  unblock: ["Unblock", "Разблокировать"],
  revoke: ["Revoke", "Отозвать доступ"],
  forget: ["Forget", "Забыть"],
});

type Order = keyof typeof verbs;

const effects: Record<Order, string> = words({
  restart: [
    "The adapter stops cleanly, reads its file again and starts by itself. " +
      "A running step is interrupted.",
    "Адаптер штатно остановится, перечитает свой файл и запустится сам. " +
      "Выполняемый шаг будет прерван.",
  ],
  retry: [
    "The adapter runs the failed step again, and then the rest of the command.",
    "Адаптер повторит шаг, на котором произошёл сбой, и выполнит оставшиеся.",
  ],
  unblock: [
    "The adapter gives the command up, and takes messages again.",
    "Адаптер откажется от команды и снова начнёт принимать сообщения.",
  ],
  revoke: [
    "The link is cut at once, and stays so until an adapter is enrolled. " +
      "Messages wait at both ends.",
    "Связь сразу прервётся и не восстановится до нового подключения адаптера. " +
      "Сообщения будут ждать с обеих сторон.",
  ],
  forget: [
    "The hub takes the adapter off its list and resolves its alerts. " +
      "The system and its messages stay.",
    "Хаб уберёт адаптер из списка и закроет его оповещения. Система и её сообщения останутся.",
  ],
});

const t = words({
  done: ["The order is carried out", "Распоряжение выполнено"],
  running: [
    "The adapter is blocked while a command runs",
    "Адаптер заблокирован, пока выполняется команда",
  ],
  failed: ["The adapter is blocked: a command has failed", "Адаптер заблокирован: сбой команды"],
});

export function OrderButton({
  order,
  address,
  ...look
}: { order: Order; address: string } & ButtonProps) {
  const target = adapterPath(address);
  const ask = () =>
    confirm({
      title: `${verbs[order]}: ${address}`,
      text: effects[order],
      action: verbs[order],
      danger: order === "revoke" || order === "forget",
      run: () => (order === "forget" ? api.delete(target) : api.post(`${target}/${order}`)),
      done: t.done,
    });
  return (
    <Button {...look} onClick={ask}>
      {verbs[order]}
    </Button>
  );
}

/** Nothing, unless a command blocks the adapter. */
export function Block({ of: { address, adapter, link } }: { of: Adapter }) {
  const { command } = adapter;
  return command ? (
    <Notice tone={command.state === "failed" ? "bad" : "info"}>
      <div class="row spread">
        <div>
          <strong>{t[command.state]}</strong>
          <div>{command.cause || command.step}</div>
        </div>
        {can("administrator") && link.state === "up" && (
          <div class="row">
            {command.state === "failed" && <OrderButton order="retry" address={address} />}
            <OrderButton order="unblock" address={address} />
          </div>
        )}
      </div>
    </Notice>
  ) : null;
}
