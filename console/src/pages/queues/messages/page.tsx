// One message of a queue: its body, its headers, why it is there, and what can be done with it.
import { useMemo, useState } from "preact/hooks";
import { api } from "../../../lib/api";
import { useCauses } from "../../../lib/causes";
import { download } from "../../../lib/download";
import { formatCount, formatDateTime } from "../../../lib/format";
import { useAction } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { useInstalments } from "../../../lib/instalments";
import { href, navigate, useQuery } from "../../../lib/router";
import { withQuery } from "../../../lib/url";
import { common } from "../../../lib/words";
import {
  Button,
  Card,
  Empty,
  ErrorNotice,
  Facts,
  Failed,
  Loading,
  Notice,
  Page,
} from "../../../ui";
import { bodyOfMessage } from "../../../ui/body/body";
import { BodyPreview } from "../../../ui/body/preview";
import { MessageProperties } from "../../../ui/body/properties";
import { DEFAULT_EXCHANGE, nouns } from "../../broker/names";
import { journeyHref } from "../../journeys/journey";
import { JobButtons, JobDialog } from "../jobs/dialog";
import { type Action, actionsFor, type Order } from "../jobs/job";
import { queueHref, type QueueName, queuePath, stateNames, STATES, terms } from "../queue";
import { EditDialog } from "./edit";
import { type Entry, isVersioned, type Message, messageWords, titleOf } from "./message";

const t = words({
  journey: ["Journey", "Путь"],
  about: ["About the message", "О сообщении"],
  save: ["Download the body", "Скачать тело"],
  failed: ["Last failed", "Последний сбой"],
  retries: ["Retries", "Повторов"],
  expires: ["Expires", "Истекает"],
  redelivered: ["Was handed out before", "Уже выдавалось"],
  gone: ["The message is no longer here", "Сообщения здесь больше нет"],
  goneText: [
    "It has been delivered, replayed, moved or deleted.",
    "Оно доставлено, отправлено повторно, перемещено или удалено.",
  ],
  back: ["Back to the queue", "Вернуться к очереди"],
});

/** A longer body is shown in part, and can be downloaded or replaced but not edited in place. */
const SHOWN_BYTES = 1024 * 1024;

function Contents({ message, url }: { message: Message; url: string }) {
  const body = useMemo(() => bodyOfMessage(message), [message]);
  const wordCause = useCauses();
  const save = useAction(async () => {
    const [whole] = (await api.get<{ messages: Message[] }>(url, { export: true })).messages;
    if (!whole) {
      throw new Error(t.gone);
    }
    // With no type of its own, the browser cannot take it for a page.
    const file = new Blob([bodyOfMessage(whole).bytes], { type: "application/octet-stream" });
    download(`message-${whole.sequence}.bin`, file);
  });
  const time = (at?: number) => at && formatDateTime(at);
  const { cause, attempts } = message;
  return (
    <>
      {cause && (
        <Notice tone={message.state === "parked" ? "bad" : "warn"}>
          <strong>{terms.cause}:</strong> {wordCause(cause)}
        </Notice>
      )}
      <div class="message-parts">
        <Card title={messageWords.body}>
          <ErrorNotice error={save.error} />
          <BodyPreview
            body={body}
            actions={
              <Button
                kind="quiet"
                small
                icon="download"
                label={t.save}
                busy={save.busy}
                onClick={save.run}
              />
            }
          />
        </Card>
        <Card title={t.about}>
          <Facts
            items={[
              [messageWords.arrived, time(message.arrived_at)],
              [t.failed, time(message.since)],
              [t.retries, attempts > 0 && formatCount(attempts)],
              [messageWords.due, time(message.due_at)],
              [t.expires, time(message.expires_at)],
              [nouns.exchange, message.exchange || DEFAULT_EXCHANGE],
              [nouns.key, message.routing_key],
              [t.redelivered, message.redelivered && common.yes],
            ]}
          />
          <MessageProperties properties={message.properties} />
        </Card>
      </div>
    </>
  );
}

export function MessagePage({ vhost, name, sequence }: QueueName & { sequence: string }) {
  const queue = { vhost, name };
  const [query] = useQuery();
  const state = STATES.find((each) => each === query.tab) ?? "waiting";
  const url = withQuery(`${queuePath(queue)}/messages`, { state, sequences: sequence });
  const found = useInstalments<Entry>(withQuery(url, { truncate: SHOWN_BYTES }), "messages", {
    size: 1,
    after: undefined,
  });
  const [order, setOrder] = useState<Order>();
  const [isEditing, setEditing] = useState(false);
  const entry = found.items?.[0];
  const message = entry?.damaged ? undefined : entry;
  const list = queueHref(queue, { ...query, tab: state });
  const leave = () => navigate(list, { replace: true });
  const onChoose = (action: Action) =>
    setOrder({
      action,
      state,
      filter: { sequences: [Number(sequence)] },
      targets: [{ ...queue, count: 1 }],
      mayHaveVersions: !!message && isVersioned(message),
    });
  const actions = entry && (
    <>
      {message && (
        <Button icon="journey" href={journeyHref(message.id, message.journey, name)}>
          {t.journey}
        </Button>
      )}
      {message && state === "parked" && (
        <Button icon="edit" onClick={() => setEditing(true)}>
          {common.edit}
        </Button>
      )}
      <JobButtons actions={actionsFor(state)} large {...{ state, onChoose }} />
    </>
  );
  return (
    <Page
      title={entry ? titleOf(entry) : messageWords.message}
      crumbs={[
        { label: terms.queues, href: href("/queues") },
        { label: name, href: queueHref(queue) },
        { label: stateNames[state], href: list },
      ]}
      actions={actions}
    >
      {found.error && <Failed error={found.error} retry={found.reload} />}
      {message && <Contents message={message} url={url} />}
      {entry?.damaged && <Notice tone="bad">{messageWords.damaged}</Notice>}
      {!entry && found.searching && <Loading />}
      {!entry && !found.searching && !found.error && (
        <Card>
          <Empty title={t.gone} action={<Button href={list}>{t.back}</Button>}>
            {t.goneText}
          </Empty>
        </Card>
      )}
      {order && (
        <JobDialog
          order={order}
          onClose={(isChanged) => (isChanged ? leave() : setOrder(undefined))}
        />
      )}
      {message && isEditing && (
        <EditDialog {...{ queue, message }} onDone={leave} onClose={() => setEditing(false)} />
      )}
    </Page>
  );
}
