// Every adapter that has ever connected, and the way to enrol one more.
import { useMemo, useState } from "preact/hooks";
import { words } from "../../lib/i18n";
import { can } from "../../lib/session";
import { withQuery } from "../../lib/url";
import { common } from "../../lib/words";
import { Ago, Button, Card, type Column, Empty, Page, ServerList } from "../../ui";
import { Named, Problems, StateBadge, StateFilter, useChosenState } from "../overview/marks";
import { holdsSystems, type Member, systemHref, useStatus } from "../overview/status";
import { health, partNames } from "../overview/words";
import { type Adapter, terms } from "./adapter";
import { Enrolment } from "./enrolment";

const t = words({
  about: [
    "An adapter runs beside a system, and keeps it working while the link to the hub is down.",
    "Адаптер работает рядом с системой и позволяет ей работать, пока нет связи с хабом.",
  ],
  none: ["No adapter has connected yet", "Ни один адаптер ещё не подключался"],
  noneSo: ["No adapter is in this state", "Адаптеров в этом состоянии нет"],
  direct: ["No adapter: the hub calls it", "Без адаптера: вызывает хаб"],
  atHub: ["At the hub", "На хабе"],
  toHub: ["To the hub", "Для хаба"],
  toSystem: ["To the system", "Для системы"],
});

/** The status has each problem as a code, which can be said in Russian. A row has only English. */
function columnsWith(members: Map<string, Member>): Column<Adapter>[] {
  return [
    {
      title: partNames.system,
      field: "address",
      cell: ({ address }) => (
        <Named
          to={systemHref(address)}
          name={address}
          description={members.get(address)?.description}
        />
      ),
    },
    { title: common.state, field: "state", cell: ({ state }) => <StateBadge state={state} /> },
    {
      title: health.problem,
      field: "reason",
      sortable: false,
      cell: ({ address, state, reason }) => {
        const member = members.get(address);
        return state === "ok" ? null : member ? <Problems of={member.problems} /> : reason;
      },
    },
    { title: t.atHub, field: "backlog.at_hub", numeric: true },
    { title: t.toHub, field: "backlog.to_hub", numeric: true, minor: true },
    { title: t.toSystem, field: "backlog.to_system", numeric: true, minor: true },
    { title: terms.version, field: "adapter.version", minor: true },
    {
      title: terms.lastSeen,
      field: "last_seen",
      cell: ({ last_seen }) =>
        last_seen ? <Ago at={last_seen} /> : <span class="muted">{t.direct}</span>,
      csv: ({ last_seen }) => last_seen && new Date(last_seen).toISOString(),
    },
  ];
}

export function AdaptersPage() {
  const [enrolling, setEnrolling] = useState(false);
  const state = useChosenState();
  const { data } = useStatus();
  const members = useMemo(() => {
    const systems = data?.tiles.flatMap(({ id, members }) => (holdsSystems(id) ? members : []));
    return new Map(systems?.map((member) => [member.name, member]));
  }, [data]);
  return (
    <Page
      title={terms.adapters}
      description={t.about}
      actions={
        can("administrator") && (
          <Button kind="primary" icon="plus" onClick={() => setEnrolling(true)}>
            {terms.enrol}
          </Button>
        )
      }
    >
      <Card flush>
        <ServerList
          label={terms.adapters}
          source={withQuery("/adapters", { state })}
          columns={columnsWith(members)}
          fields={[]}
          rowKey={({ address }) => address}
          sort="state"
          csv="adapters"
          toolbar={<StateFilter />}
          empty={<Empty icon="adapter" title={state ? t.noneSo : t.none} />}
        />
      </Card>
      {enrolling && <Enrolment onClose={() => setEnrolling(false)} />}
    </Page>
  );
}
