// The form of a policy, or of an operator policy.
import {
  choice,
  custom,
  Editor,
  FieldGrid,
  type Fields,
  type Item,
  type Kind,
} from "../../../editor";
import { itemOf, namesFrom, number, section, text, textOf, within } from "../../../editor";
import { formatDuration, formatSize } from "../../../lib/format";
import { words } from "../../../lib/i18n";
import { href } from "../../../lib/router";
import { can } from "../../../lib/session";
import { path } from "../../../lib/url";
import { common } from "../../../lib/words";
import { FieldGroup } from "../../../ui";
import { useVhost } from "../../broker/names";
import { Matches } from "./matches";
import { newNames, parts, type Sort, sortNames, SORTS, targets } from "./sorts";

const t = words({
  scope: ["Scope", "Область действия"],
  patternHint: [
    "A regular expression, such as ^orders, or .* for all names.",
    "Регулярное выражение, например ^orders или .* для всех имён.",
  ],
  settingsAbout: [
    "Fill in at least one. The Text tab shows every key.",
    "Заполните хотя бы одно поле. Все ключи видны на вкладке «Текст».",
  ],
  unset: ["Not set", "Не задано"],
  goes: ["Its settings will stop applying at once.", "Её настройки сразу перестанут действовать."],
});

const keys = words({
  "max-length": ["Most messages", "Предел числа сообщений"],
  "max-length-bytes": ["Most bytes", "Предел объёма, байт"],
  "message-ttl": ["A message's lifetime, ms", "Срок жизни сообщения, мс"],
  expires: ["Delete an unused queue after, ms", "Удалять ненужную очередь через, мс"],
  overflow: ["When it is full", "При переполнении"],
  "dead-letter-exchange": ["Dead-letter exchange", "Обменник для недоставленных"],
  "dead-letter-routing-key": ["Dead-letter routing key", "Ключ для недоставленных"],
  retry: ["Retry policy", "Политика повторов"],
  "consumer-timeout": ["Time to acknowledge, ms", "Время на подтверждение, мс"],
  deduplicate: ["Drop duplicates", "Отсеивать дубликаты"],
  "alternate-exchange": ["Alternate exchange", "Запасной обменник"],
});

const overflows = words({
  "drop-head": ["Drop the oldest", "Удалять самые старые"],
  "reject-publish": ["Refuse new ones", "Отклонять новые"],
  "reject-publish-dlx": ["Refuse and dead-letter new ones", "Отклонять новые в недоставленные"],
});

const duplicates = words({
  id: ["By id", "По идентификатору"],
  content: ["By id and by content", "По идентификатору и содержимому"],
});

function listsOf(sort: Sort, draft: Item): ("queues" | "exchanges")[] {
  const target = textOf(draft["apply-to"]) || "all";
  if (target === "exchanges") {
    return ["exchanges"];
  }
  return target === "all" && sort === "policies" ? ["queues", "exchanges"] : ["queues"];
}

function settings(sort: Sort, draft: Item): Fields {
  const definition = itemOf(draft.definition);
  const lists = listsOf(sort, draft);
  const exchanges = { suggest: { source: path`/exchanges/${textOf(draft.vhost) || "/"}` } };
  // Nobody can read 86400000 at a glance.
  const amount = (key: keyof typeof keys, format: (value: number) => string) => {
    const value = definition[key];
    return number(key, keys[key], {
      hint: typeof value === "number" && value > 0 && format(value),
    });
  };
  const unset = { "": t.unset };
  const limits = [
    number("max-length", keys["max-length"]),
    amount("max-length-bytes", formatSize),
    amount("message-ttl", formatDuration),
    amount("expires", formatDuration),
  ];
  const ofQueues = [
    ...limits,
    choice("overflow", keys.overflow, { ...unset, ...overflows }),
    text("retry", keys.retry, { suggest: namesFrom("retry-policies") }),
    text("dead-letter-exchange", keys["dead-letter-exchange"], exchanges),
    text("dead-letter-routing-key", keys["dead-letter-routing-key"]),
    amount("consumer-timeout", formatDuration),
  ];
  return sort === "operator-policies"
    ? limits
    : [
        ...ofQueues.map((field) => lists.includes("queues") && field),
        choice("deduplicate", keys.deduplicate, { ...unset, ...duplicates }),
        lists.includes("exchanges") &&
          text("alternate-exchange", keys["alternate-exchange"], exchanges),
      ];
}

const kindOf = (sort: Sort): Kind => ({
  name: sort.replace("-", "_"),
  api: sort,
  identity: ["vhost", "name"],
  fresh: { vhost: "/", name: "", pattern: "", "apply-to": "queues", definition: {} },
  fields: (draft, isNew) => [
    section(t.scope, [
      text("name", common.name),
      text("vhost", common.vhost, { suggest: namesFrom("vhosts") }),
      // An empty one matches every queue, the bus's too, which nobody should get by a slip.
      text("pattern", parts.pattern, {
        empty: "",
        required: isNew,
        hint: t.patternHint,
        wide: true,
      }),
      choice(
        "apply-to",
        parts.applyTo,
        sort === "policies" ? targets : { queues: targets.queues },
        {
          usual: "all",
        },
      ),
      number("priority", parts.priority, { usual: "0" }),
    ]),
    section(
      parts.settings,
      [
        // The group takes a fault of the settings as a whole, such as that there are none.
        custom((slot) => (
          <FieldGroup label={parts.settings} hideLabel pointer="/definition">
            <FieldGrid slot={slot} fields={[within("definition", settings(sort, draft))]} />
          </FieldGroup>
        )),
      ],
      t.settingsAbout,
    ),
  ],
  aside: (draft) => <Matches draft={draft} lists={listsOf(sort, draft)} />,
  consequences: () => t.goes,
});

export function PolicyPage({ sort, vhost, name }: { sort: Sort; vhost?: string; name?: string }) {
  const back = href(`/${sort}`);
  return (
    <Editor
      kind={kindOf(sort)}
      id={vhost && name ? [vhost, name] : undefined}
      start={{ vhost: useVhost() }}
      title={name ?? newNames[sort]}
      back={back}
      crumbs={[{ label: sortNames[sort], href: back }]}
      readOnly={!can(SORTS[sort].needs)}
    />
  );
}
