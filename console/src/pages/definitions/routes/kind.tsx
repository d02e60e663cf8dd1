// The form of a route: which messages it takes, what it does to them, and who gets them.
import {
  isItem,
  type Kind,
  list,
  members,
  more,
  nameOfRow,
  repeat,
  section,
  text,
  within,
} from "../../../editor";
import { words } from "../../../lib/i18n";
import { can } from "../../../lib/session";
import { common } from "../../../lib/words";
import {
  ADDRESSES,
  COUNTS,
  deduplicate,
  description,
  ENVELOPE_FIELDS,
  retryPolicy,
  systemsList,
} from "../bus_fields";
import { shared } from "../words";
import { Preview } from "./preview";
import { steps } from "./steps";

export const t = words({
  maxSize: ["Largest body", "Наибольшее тело"],
  retryHint: ["For the steps that call a service", "Для шагов с вызовом сервиса"],
  when: ["Which messages", "Какие сообщения"],
  whenAbout: [
    "Every condition must hold, by one of its values. * is any text, and Enter adds a value.",
    "Нужны все условия, в каждом — одно из значений. * — любой текст, Enter добавляет значение.",
  ],
  any: ["Any", "Любой"],
  anyAction: ["Any", "Любое"],
  condition: ["Condition", "Условие"],
  addCondition: ["Add a condition", "Добавить условие"],
  values: ["Values", "Значения"],
  steps: ["Steps", "Шаги"],
  stepsAbout: [
    "What is done to the body on the way, in order. With none, it passes byte for byte.",
    "Что делается с телом в пути, по порядку. Без шагов оно передаётся байт в байт.",
  ],
  to: ["Recipients", "Получатели"],
  deliverTo: ["Deliver to", "Кому доставлять"],
  special: ["Recipient with its own steps", "Получатель со своими шагами"],
  addSpecial: ["Add a recipient with its own steps", "Добавить получателя со своими шагами"],
  recipient: ["Recipient", "Получатель"],
  consequences: [
    "Messages that no other route takes will be refused, and those that wait for its steps parked.",
    "Сообщения без другого маршрута будут отклоняться, а ожидающие его шагов будут отложены.",
  ],
});

const conditions = () => [
  within("when", [
    systemsList("source", shared.source, { placeholder: t.any }),
    list("data_type", shared.dataType, { placeholder: t.any }),
    list("data_action", shared.dataAction, { placeholder: t.anyAction }),
  ]),
  members("when", {
    compact: true,
    except: ["source", "data_type", "data_action"],
    add: { [t.addCondition]: {} },
    title: (row, place) => `${t.condition} ${nameOfRow(row) || place}`,
    fields: () => [
      text("name", shared.envelopeField, { required: true, suggest: ENVELOPE_FIELDS }),
      list("value", t.values, { required: true }),
    ],
  }),
];

const recipients = () => [
  systemsList("to", t.deliverTo, { hint: shared.systemsHint, wide: true }),
  repeat("to", {
    only: isItem,
    add: { [t.addSpecial]: { address: "" } },
    title: (_, place) => `${t.special} ${place}`,
    fields: () => [text("address", t.recipient, { required: true, suggest: ADDRESSES }), steps()],
  }),
];

export const kind: Kind = {
  name: "routes",
  api: "routes",
  identity: ["name"],
  fresh: {},
  passing: [...COUNTS, "queues"],
  fields: () => [
    section(shared.general, [
      text("name", common.name),
      description(),
      more([
        text("max_size", t.maxSize, { placeholder: "16MiB" }),
        retryPolicy(t.retryHint),
        deduplicate(),
      ]),
    ]),
    section(t.when, conditions(), t.whenAbout),
    section(t.steps, [steps()], t.stepsAbout),
    section(t.to, recipients()),
  ],
  aside: (draft) => can("administrator") && <Preview route={draft} />,
  consequences: () => t.consequences,
};
