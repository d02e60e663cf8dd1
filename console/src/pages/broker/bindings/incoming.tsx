// The bindings that lead to an exchange from others. Most have none, and then nothing is shown.
import { useApi } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { href } from "../../../lib/router";
import { common } from "../../../lib/words";
import { Card, type Column, ErrorNotice, LocalList } from "../../../ui";
import { exchangePath, nouns } from "../names";
import { type Binding, BINDINGS_POLL_MS } from "./binding";
import { conditionOf, UnbindButton } from "./changes";

const t = words({ title: ["Comes from other exchanges", "Поступает из других обменников"] });

export function Incoming({ vhost, name }: { vhost: string; name: string }) {
  const { data, error } = useApi<Binding[]>(`${exchangePath(vhost, name)}/bindings/destination`, {
    every: BINDINGS_POLL_MS,
  });
  const columns: Column<Binding>[] = [
    {
      title: nouns.exchange,
      field: "source",
      cell: ({ source }) => <a href={href(exchangePath(vhost, source))}>{source}</a>,
    },
    { title: nouns.key, cell: (binding) => <code>{conditionOf(binding)}</code> },
    {
      title: common.remove,
      controls: true,
      cell: (binding) => <UnbindButton {...{ vhost, binding }} />,
    },
  ];
  return data?.length ? (
    <Card title={t.title} flush>
      <LocalList
        label={t.title}
        prefix="from-"
        rows={data}
        columns={columns}
        rowKey={(binding) => `${binding.source} ${binding.properties_key ?? ""}`}
        pageSize={10}
        filter={false}
        empty={null}
      />
    </Card>
  ) : (
    <ErrorNotice error={error} />
  );
}
