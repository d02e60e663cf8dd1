// The choice between the whole broker and one virtual host.
import { session } from "../../../lib/session";
import { path } from "../../../lib/url";
import { SelectField } from "../../../ui";
import { t } from "./words";

/** "" is the whole broker. */
export const definitionsUrl = (vhost: string) =>
  vhost ? path`/definitions/${vhost}` : "/definitions";

export function Scope(props: { value: string; onChange: (vhost: string) => void }) {
  const vhosts = session.value.user?.vhosts ?? [];
  const options = ["", ...vhosts].map((value) => ({
    value,
    label: value ? t.only(value) : t.everything,
  }));
  return <SelectField label={t.scope} options={options} {...props} />;
}
