// A message's properties and headers, or any other names with values from the API.
import { words } from "../../lib/i18n";
import { Facts } from "../page";

const t = words({
  headers: ["Headers", "Заголовки"],
  properties: ["Properties", "Свойства"],
  none: ["It has no headers or properties.", "Заголовков и свойств нет."],
});

export interface Properties {
  content_type?: string;
  headers?: Record<string, unknown>;
}

export const textOf = (value: unknown) =>
  typeof value === "string" ? value : JSON.stringify(value);

export function NamedValues({ values }: { values: Record<string, unknown> }) {
  const entries = Object.entries(values);
  return <Facts items={entries.map(([name, value]) => [name, <code>{textOf(value)}</code>])} />;
}

export function MessageProperties({ properties }: { properties: Properties }) {
  const { headers = {}, ...rest } = properties;
  const groups = [
    { title: t.headers, values: headers },
    { title: t.properties, values: rest },
  ].filter(({ values }) => Object.keys(values).length > 0);
  return (
    <>
      {groups.length === 0 && <p class="muted">{t.none}</p>}
      {groups.map(({ title, values }) => (
        <div key={title} class="stack tight">
          <strong>{title}</strong>
          <NamedValues values={values} />
        </div>
      ))}
    </>
  );
}
