// The catalogue of error codes: the bus's own, which are fixed, and those that systems answer with.
import type { ComponentChildren } from "preact";
import { custom, FieldGrid, flag, section, type Slot, text } from "../../editor";
import { useApi } from "../../lib/hooks";
import { language, words } from "../../lib/i18n";
import { Badge, Card, type Column, FieldGroup, Loaded, LocalList, Tag } from "../../ui";
import { editLink, type Subject } from "./subject";
import { shared } from "./words";

const t = words({
  title: ["Error codes", "Коды ошибок"],
  about: [
    "What each code means to people, and whether the bus should try the message again.",
    "Что означает каждый код и стоит ли шине повторять доставку.",
  ],
  create: ["New error code", "Новый код ошибки"],
  none: ["No error codes", "Кодов ошибок нет"],
  code: ["Code", "Код"],
  meaning: ["Meaning", "Значение"],
  english: ["Text in English", "Текст на английском"],
  russian: ["Text in Russian", "Текст на русском"],
  retry: ["A retry can help", "Повтор может помочь"],
  retryHint: [
    "Otherwise a message that is refused with this code is parked at once.",
    "Иначе сообщение, отклонённое с этим кодом, сразу откладывается.",
  ],
  outcome: ["Retry", "Повтор"],
  helps: ["Can help", "Может помочь"],
  isFinal: ["Cannot help", "Не поможет"],
  builtIn: ["built in", "встроенный"],
  filter: ["Code or text", "Код или текст"],
});

interface ErrorCode {
  code: string;
  text: { en: string; ru: string };
  retry: boolean;
}

const isBuiltIn = ({ code }: ErrorCode) => code.startsWith("ADP-");

const columns = (): Column<ErrorCode>[] => [
  {
    title: t.code,
    field: "code",
    cell: (entry) =>
      isBuiltIn(entry) ? (
        <span class="nowrap">
          {entry.code} <Tag>{t.builtIn}</Tag>
        </span>
      ) : (
        editLink("/error-codes", entry.code)
      ),
  },
  { title: t.meaning, field: `text.${language.value}`, prose: true },
  {
    title: t.outcome,
    field: "retry",
    cell: ({ retry }) => (
      <Badge tone={retry ? "info" : "neutral"} icon={retry ? "retry" : "block"}>
        {retry ? t.helps : t.isFinal}
      </Badge>
    ),
  },
];

function List({ empty }: { empty: ComponentChildren }) {
  const catalogue = useApi<ErrorCode[]>("/error-codes?built_in=true");
  return (
    <Card flush>
      <Loaded of={catalogue}>
        {(entries) => (
          <LocalList
            label={t.title}
            rows={entries.toSorted((a, b) => Number(isBuiltIn(a)) - Number(isBuiltIn(b)))}
            columns={columns()}
            filter={t.filter}
            text={({ code, text }) => `${code} ${text.en} ${text.ru}`}
            csv="error-codes"
            rowKey={(entry) => entry.code}
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Texts({ slot }: { slot: Slot }) {
  const fields = [text("en", t.english, { wide: true }), text("ru", t.russian, { wide: true })];
  return (
    <FieldGroup hideLabel label={t.meaning} pointer={slot.pointer}>
      <FieldGrid {...{ fields, slot }} />
    </FieldGroup>
  );
}

export const errorCodes: Subject = {
  ...{ path: "/error-codes", icon: "warn", order: 60, needs: "bus", words: t, List },
  kind: {
    ...{ name: "error_codes", api: "error-codes", identity: ["code"], fresh: {} },
    fields: () => [
      section(shared.general, [
        text("code", t.code, { placeholder: "ERP-0042" }),
        custom((slot) => <Texts slot={slot.at("text")} />),
        flag("retry", t.retry, { on: true, wide: true, hint: t.retryHint }),
      ]),
    ],
  },
};
