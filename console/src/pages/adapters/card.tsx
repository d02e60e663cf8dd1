// What a system's adapter last said of itself, and the orders for it.
import { useState } from "preact/hooks";
import { formatDuration, formatSize } from "../../lib/format";
import { words } from "../../lib/i18n";
import { can } from "../../lib/session";
import { Ago, Button, Card, Empty, Facts, Menu, Time } from "../../ui";
import { skewInWords } from "../overview/problems";
import { health, partNames } from "../overview/words";
import { type Adapter, terms } from "./adapter";
import { Enrolment } from "./enrolment";
import { OrderButton } from "./orders";

const t = words({
  none: ["No adapter has connected", "Адаптер ещё не подключался"],
  noneText: [
    "Without one, the system calls the hub itself.",
    "Без адаптера система обращается к хабу сама.",
  ],
  more: ["More orders", "Другие действия"],
  up: ["Online since", "На связи с"],
  down: ["Offline since", "Нет связи с"],
  peer: ["Network address", "Сетевой адрес"],
  roundTrip: ["Round trip", "Время отклика"],
  started: ["Started", "Запущен"],
  disk: ["Free on its disk", "Свободно на диске"],
  clock: ["Clock", "Часы"],
  right: ["right", "точны"],
});

function Report({ link, adapter, disk, clock_skew_ms: skew, last_seen }: Adapter) {
  return (
    <Facts
      items={[
        [link.state === "up" ? t.up : t.down, !!link.since && <Time at={link.since} />],
        [terms.lastSeen, !!last_seen && <Ago at={last_seen} />],
        [t.peer, link.peer],
        [t.roundTrip, typeof link.round_trip_ms === "number" && formatDuration(link.round_trip_ms)],
        [terms.version, adapter.version],
        [t.started, !!adapter.started_at && <Time at={adapter.started_at} />],
        [t.disk, disk && `${formatSize(disk.free)} ${health.of} ${formatSize(disk.total)}`],
        [t.clock, skew !== null && (Math.abs(skew) < 1000 ? t.right : skewInWords(skew))],
      ]}
    />
  );
}

export function AdapterCard({ address, adapter }: { address: string; adapter?: Adapter }) {
  const [enrolling, setEnrolling] = useState(false);
  const mayOrder = can("administrator");
  const enrol = (kind?: "quiet") => (
    <Button kind={kind} icon="key" onClick={() => setEnrolling(true)}>
      {terms.enrol}
    </Button>
  );
  const isUp = adapter?.link.state === "up";
  const orders = (
    <>
      {isUp && <OrderButton small icon="retry" order="restart" address={address} />}
      <Menu small label={t.more}>
        {adapter && enrol("quiet")}
        <OrderButton kind="quiet" icon="block" order="revoke" address={address} />
        {adapter && !isUp && (
          <OrderButton kind="quiet" icon="trash" order="forget" address={address} />
        )}
      </Menu>
    </>
  );
  return (
    <Card title={partNames.adapter} actions={mayOrder && orders}>
      {adapter ? (
        <Report {...adapter} />
      ) : (
        <Empty icon="adapter" title={t.none} action={mayOrder && enrol()}>
          {t.noneText}
        </Empty>
      )}
      {enrolling && <Enrolment address={address} onClose={() => setEnrolling(false)} />}
    </Card>
  );
}
