// Replaying, moving and deleting messages: first how many there are, then how far it has come.
import { useState } from "preact/hooks";
import { useCauses } from "../../../lib/causes";
import { formatCount } from "../../../lib/format";
import { refresh, useAction } from "../../../lib/hooks";
import { counted, words } from "../../../lib/i18n";
import { common } from "../../../lib/words";
import { Button, CheckField, Dialog, ErrorNotice, Facts, Form, NumberField } from "../../../ui";
import { Progress, Segments, TextField } from "../../../ui";
import { DestinationPicker, type DestinationType, nouns } from "../../broker/names";
import { type State, stateNames, terms } from "../queue";
import { type Action, conditionsOf, fractionOf, type Order, type Target, verbOf } from "./job";
import { RunProgress } from "./progress";
import { useCount, useRun } from "./run";

const t = words({
  counting: ["Counting…", "Идёт подсчёт…"],
  nothing: ["No message fits any more.", "Подходящих сообщений больше нет."],
  replay: counted(
    ["# message will be sent for delivery.", "# messages will be sent for delivery."],
    [
      "Будет отправлено # сообщение.",
      "Будет отправлено # сообщения.",
      "Будет отправлено # сообщений.",
    ],
  ),
  move: counted(
    ["# message will be moved.", "# messages will be moved."],
    [
      "Будет перемещено # сообщение.",
      "Будет перемещено # сообщения.",
      "Будет перемещено # сообщений.",
    ],
  ),
  delete: counted(
    ["# message will be deleted for good.", "# messages will be deleted for good."],
    [
      "Будет безвозвратно удалено # сообщение.",
      "Будет безвозвратно удалено # сообщения.",
      "Будет безвозвратно удалено # сообщений.",
    ],
  ),
  where: ["Where to", "Куда"],
  ownKey: ["Each message’s own", "Свой у каждого сообщения"],
  options: ["Pace and limits", "Темп и ограничения"],
  rate: ["Messages a second", "Сообщений в секунду"],
  fastest: ["As fast as possible", "Как можно быстрее"],
  most: ["Only the first", "Только первые"],
});

export const outdatedWords = words({
  label: ["Outdated versions too", "Включая устаревшие версии"],
  hint: [
    "An older version of an object would undo a newer one, so it usually stays parked.",
    "Старая версия объекта затёрла бы более новую, поэтому обычно она остаётся отложенной.",
  ],
});

const ICONS = { replay: "retry", move: "arrowRight", delete: "trash" } as const;

export function JobButtons(props: {
  actions: Action[];
  state?: State;
  large?: boolean;
  onChoose: (action: Action) => void;
}) {
  return (
    <>
      {props.actions.map((action) => (
        <Button
          key={action}
          small={!props.large}
          icon={ICONS[action]}
          onClick={() => props.onChoose(action)}
        >
          {verbOf(action, props.state)}
        </Button>
      ))}
    </>
  );
}

const sumOf = (targets: Target[]) => targets.reduce((sum, { count = 0 }) => sum + count, 0);

function Selection({ order }: { order: Order }) {
  const { targets, state, filter } = order;
  const conditions = conditionsOf({ ...filter, sequences: undefined }, useCauses());
  const [first, second] = targets;
  return (
    <Facts
      items={[
        second ? [terms.queues, formatCount(targets.length)] : [nouns.queue, first?.name],
        [common.state, stateNames[state]],
        ...conditions,
      ]}
    />
  );
}

function useDestination({ action, targets }: Order) {
  const [type, setType] = useState<DestinationType>("queue");
  const [name, setName] = useState("");
  const [key, setKey] = useState("");
  if (action !== "move") {
    return {};
  }
  const isQueue = type === "queue";
  const fields = (
    <>
      <Segments
        label={t.where}
        choices={(["queue", "exchange"] as const).map((id) => ({ id, label: nouns[id] }))}
        value={type}
        onChange={setType}
      />
      <DestinationPicker
        label={t.where}
        vhost={targets[0]?.vhost ?? "/"}
        type={type}
        pointer={isQueue ? "/to" : "/to_exchange"}
        required
        value={name}
        onChange={setName}
      />
      {!isQueue && (
        <TextField
          label={nouns.key}
          pointer="/routing_key"
          placeholder={t.ownKey}
          value={key}
          onChange={setKey}
        />
      )}
    </>
  );
  const request = isQueue ? { to: name } : { to_exchange: name, routing_key: key || undefined };
  return { fields, request };
}

interface QuestionProps {
  order: Order;
  onBegin: (requests: [Target, object][], expected: number) => Promise<void>;
  onClose: () => void;
}

function Question({ order, onBegin, onClose }: QuestionProps) {
  const { action, state, filter } = order;
  const { targets, job: counting, error } = useCount(order);
  const destination = useDestination(order);
  const [rate, setRate] = useState<number>();
  const [most, setMost] = useState<number>();
  const [evenOutdated, setEvenOutdated] = useState(false);
  const count = targets && sumOf(targets);
  const expected = Math.min(count ?? 0, most ?? Infinity);
  const submit = useAction(() => {
    const request = { action, state, filter, rate, even_outdated: evenOutdated };
    // The limit keeps it to the number that was shown, whatever has come since.
    const requestFor = ({ count = 0 }: Target) => ({
      ...request,
      ...destination.request,
      limit: Math.min(count, expected),
    });
    return onBegin(
      (targets ?? []).map((target) => [target, requestFor(target)]),
      expected,
    );
  });
  const mayBeOutdated = action !== "delete" && state === "parked" && order.mayHaveVersions;
  return (
    <Form onSubmit={submit.run} error={submit.error}>
      <ErrorNotice error={error} />
      <strong class="job-count" role="status">
        {count === undefined ? !error && t.counting : count ? t[action](expected) : t.nothing}
      </strong>
      {counting && <Progress label={t.counting} value={fractionOf(counting)} max={1} />}
      <Selection order={order} />
      {destination.fields}
      {mayBeOutdated && (
        <CheckField {...outdatedWords} value={evenOutdated} onChange={setEvenOutdated} />
      )}
      {count !== undefined && count > 1 && (
        <details class="folded">
          <summary>{t.options}</summary>
          <div class="fields">
            <NumberField
              label={t.rate}
              pointer="/rate"
              placeholder={t.fastest}
              value={rate}
              onChange={setRate}
            />
            {order.targets.length === 1 && (
              <NumberField
                label={t.most}
                pointer="/limit"
                placeholder={common.all}
                min={1}
                value={most}
                onChange={setMost}
              />
            )}
          </div>
        </details>
      )}
      <div class="dialog-buttons row end">
        <Button onClick={onClose}>{common.cancel}</Button>
        <Button
          submit
          kind={action === "delete" ? "danger" : "primary"}
          busy={submit.busy}
          disabled={!count}
        >
          {verbOf(action, state)}
        </Button>
      </div>
    </Form>
  );
}

/** `onClose` learns whether any message may have been touched. */
export function JobDialog(props: { order: Order; onClose: (isChanged: boolean) => void }) {
  const { order } = props;
  const { run, begin, stop } = useRun();
  const [expected, setExpected] = useState(0);
  const onClose = () => {
    props.onClose(!!run?.jobs.some((job) => job.processed > 0 || job.status === "running"));
    refresh();
  };
  const onBegin = (requests: [Target, object][], count: number) => {
    setExpected(count);
    return begin(requests);
  };
  return (
    <Dialog title={verbOf(order.action, order.state)} onClose={onClose}>
      {run ? (
        <RunProgress {...{ order, run, expected, stop, onClose }} />
      ) : (
        <Question {...{ order, onBegin, onClose }} />
      )}
    </Dialog>
  );
}
