// Why a message failed, in the reader's language where the words are the broker's own or the error
// catalogue's. What a recipient or a step has said stays as it is.
import { useEffect } from "preact/hooks";
import { api } from "./api";
import { language } from "./i18n";
import { can } from "./session";
import { Store, useStore } from "./store";

const RUSSIAN = new Map(
  Object.entries({
    "rejected by a consumer": "отклонено потребителем",
    "held too long by a consumer": "потребитель слишком долго не отвечал",
    "the dead-letter exchange does not exist": "обменник для недоставленных не существует",
    "the dead-letter queue is full": "очередь недоставленных заполнена",
    "dead-lettering it would go round in a cycle": "пересылка недоставленного зациклилась бы",
    "a newer version of its object has come since it was parked":
      "пока оно было отложено, пришла более новая версия объекта",
    "the queue was full": "очередь была заполнена",
    "deleted by an operator": "удалено оператором",
    "moved by an operator": "перемещено оператором",
    "its record on disk was damaged": "запись на диске повреждена",
    "the queue was purged": "очередь очищена",
    "the queue was deleted": "очередь удалена",
    "the broker restarted": "брокер перезапущен",
    "the broker restarted, and it was not persistent or its queue not durable":
      "брокер перезапущен, а сообщение или его очередь не хранились на диске",
    "filtered out by its route": "отсеяно фильтром маршрута",
    "length limit": "превышена длина очереди",
    "the queue that they go to is full": "очередь назначения заполнена",
    "the disk is nearly full": "диск почти заполнен",
    "its queue has been deleted": "очередь удалена",
    rejected: "отклонено",
    expired: "истёк срок жизни",
  }),
);

interface ErrorCode {
  code: string;
  text: { en?: string; ru?: string };
}

const catalogue = new Store<ErrorCode[]>([]);
let askedAt = -Infinity;

function askForCatalogue(): void {
  if (Date.now() - askedAt > 60_000) {
    askedAt = Date.now();
    api.get<ErrorCode[]>("/error-codes", { built_in: true }).then(
      (codes) => catalogue.set(codes),
      () => undefined, // Causes are then shown in English.
    );
  }
}

/** Gives the function that words a cause. */
export function useCauses(): (cause: string) => string {
  const codes = useStore(catalogue);
  const isRussian = language.value === "ru";
  useEffect(() => {
    if (isRussian && can("bus")) {
      askForCatalogue();
    }
  }, [isRussian]);
  return (cause) => {
    if (!isRussian) {
      return cause;
    }
    const { en, ru } = codes.find(({ code }) => cause.startsWith(`${code} `))?.text ?? {};
    return RUSSIAN.get(cause) ?? (en && ru ? cause.replace(en, () => ru) : cause);
  };
}
