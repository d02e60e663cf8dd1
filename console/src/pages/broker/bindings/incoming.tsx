// The bindings that lead to a queue, or to an exchange from others.
import type { ComponentChildren } from "preact";
import { useApi } from "../../../lib/hooks";
import { words } from "../../../lib/i18n";
import { href } from "../../../lib/router";
import { common } from "../../../lib/words";
import { Card, type Column, ErrorNotice, LocalList } from "../../../ui";
import { exchangePath, nouns } from "../names";
import { type Binding, BINDINGS_POLL_MS } from "./binding";
import { conditionOf, UnbindButton } from "./changes";

const t = words({ title: ["Comes from other exchanges", "Поступает из других обменников"] });

interface SourceListProps {
  label: string;
  vhost: string;
  bindings: Binding[];
  empty: ComponentChildren;
}

export function SourceList({ label, vhost, bindings, empty }: SourceListProps) {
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
  return (
    <LocalList
      {...{ label, columns, empty }}
      prefix="from_"
      rows={bindings}
      rowKey={(binding) => `${binding.source} ${binding.properties_key ?? ""}`}
      pageSize={10}
      filter={false}
    />
  );
}

/** Most exchanges have none, and then nothing is shown. */
export function Incoming({ vhost, name }: { vhost: string; name: string }) {
  const { data, error } = useApi<Binding[]>(`${exchangePath(vhost, name)}/bindings/destination`, {
    every: BINDINGS_POLL_MS,
  });
  return data?.length ? (
    <Card title={t.title} flush>
      <SourceList label={t.title} vhost={vhost} bindings={data} empty={null} />
    </Card>
  ) : (
    <ErrorNotice error={error} />
  );
}
