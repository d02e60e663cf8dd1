// One system: which of its parts is broken, what waits for it, and what can be done about that.
import { api } from "../../lib/api";
import { POLL_MS, useApi } from "../../lib/hooks";
import { words } from "../../lib/i18n";
import { href } from "../../lib/router";
import { can } from "../../lib/session";
import { path } from "../../lib/url";
import { common } from "../../lib/words";
import { Button, Loaded, Notice, Page, report, Tag } from "../../ui";
import { type Adapter, adapterPath } from "../adapters/adapter";
import { AdapterCard } from "../adapters/card";
import { Commands } from "../adapters/commands";
import { Block } from "../adapters/orders";
import { StateBadge, TONES } from "../overview/marks";
import { holdsSystems, type Member, tileHref, useStatus } from "../overview/status";
import { health, tileNames } from "../overview/words";
import { Connectors, Delivery, Messages } from "./messages";
import { Parts } from "./parts";
import { isCalled, type System } from "./system";

const t = words({
  systems: ["Systems", "Системы"],
  pause: ["Pause", "Приостановить"],
  resume: ["Resume", "Возобновить"],
  paused: ["Deliveries are paused", "Доставка приостановлена"],
  resumed: ["Deliveries are resumed", "Доставка возобновлена"],
  pausedText: [
    "An operator has paused deliveries to this system. Its messages wait at the hub.",
    "Оператор приостановил доставку этой системе. Её сообщения ждут на хабе.",
  ],
});

function Actions({ address, paused }: System) {
  const target = path`/systems/${address}`;
  const toggle = () =>
    report(api.post(`${target}/${paused ? "resume" : "pause"}`), paused ? t.resumed : t.paused);
  return (
    <>
      {can("policymaker") && (
        <Button icon={paused ? "play" : "pause"} onClick={toggle}>
          {paused ? t.resume : t.pause}
        </Button>
      )}
      {can("administrator") && (
        <Button icon="edit" href={href(`${target}/edit`)}>
          {common.edit}
        </Button>
      )}
    </>
  );
}

function Health({ system, member }: { system: System; member?: Member }) {
  const { address } = system;
  const isListed = Boolean(system.link ?? system.publication);
  const { data: adapter, loading } = useApi<Adapter>(isListed ? adapterPath(address) : null, {
    every: POLL_MS,
  });
  return (
    <>
      {system.paused && <Notice tone="info">{t.pausedText}</Notice>}
      {adapter && <Block of={adapter} />}
      {member && <Parts member={member} />}
      {!can("status") && adapter && adapter.state !== "ok" && (
        <Notice tone={TONES[adapter.state]}>{adapter.reason}</Notice>
      )}
      <Messages system={system} adapter={adapter} />
      <div class="columns">
        {!isCalled(system) && !loading && <AdapterCard address={address} adapter={adapter} />}
        <div class="stack">
          <Delivery system={system} />
          <Connectors connectors={adapter?.connectors ?? system.connectors ?? []} />
        </div>
      </div>
      {system.link && can("administrator") && <Commands address={address} />}
    </>
  );
}

export function SystemPage({ address }: { address: string }) {
  const system = useApi<System>(path`/systems/${address}`, { every: POLL_MS });
  const isIt = ({ name }: Member) => name === address;
  const tile = useStatus({ member: address }).data?.tiles.find(
    ({ id, members }) => holdsSystems(id) && members.some(isIt),
  );
  const member = tile?.members.find(isIt);
  const crumbs = tile
    ? [
        { label: health.overview, href: href("/") },
        { label: tileNames[tile.id], href: tileHref(tile.id) },
      ]
    : [{ label: t.systems, href: href("/systems") }];
  return (
    <Page
      title={address}
      crumbs={crumbs}
      badge={
        <>
          {member && <StateBadge state={member.state} />}
          {system.data?.member_of.map((group) => (
            <Tag key={group}>{group}</Tag>
          ))}
        </>
      }
      description={system.data?.description}
      actions={system.data && <Actions {...system.data} />}
    >
      <Loaded of={system}>{(data) => <Health system={data} member={member} />}</Loaded>
    </Page>
  );
}
