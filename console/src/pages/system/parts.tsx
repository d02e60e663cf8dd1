// The way from the hub to a system as a row of parts, with each problem in the part that has it.
import { words } from "../../lib/i18n";
import { Card, Icon, type IconName } from "../../ui";
import { Problems, StateBadge, TONES } from "../overview/marks";
import { type Member, type PartName, PARTS } from "../overview/status";
import { partNames } from "../overview/words";

const t = words({
  title: ["From the hub to the system", "От хаба до системы"],
  link: ["The network between the hub and the site", "Сеть между хабом и площадкой"],
  adapter: ["Waybill’s program at the site", "Программа Waybill на площадке"],
  publication: ["The system’s web server", "Веб-сервер системы"],
  system: ["The software that takes the messages", "Программа, принимающая сообщения"],
});

const ICONS: Record<PartName, IconName> = {
  link: "link",
  adapter: "adapter",
  publication: "globe",
  system: "system",
};

export function Parts({ member: { parts, problems } }: { member: Member }) {
  if (!parts || PARTS.every((name) => parts[name] === "none")) {
    return null;
  }
  return (
    <Card title={t.title}>
      <ol class="parts plain-list">
        {PARTS.map((name) => {
          const own = problems.filter(({ part }) => part === name);
          return (
            <li key={name} class={`part tone-${TONES[parts[name]]}`} data-state={parts[name]}>
              <div class="row spread">
                <h3>
                  <Icon name={ICONS[name]} /> {partNames[name]}
                </h3>
                <StateBadge state={parts[name]} />
              </div>
              {own.length ? <Problems of={own} causes /> : <p class="muted small">{t[name]}</p>}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
