// Says that a page lacks what some parts of a cluster would have added to it.
import { formatList } from "../lib/format";
import { silences } from "../lib/hooks";
import { words } from "../lib/i18n";
import { useStore } from "../lib/store";
import { Notice } from "../ui";

const t = words({
  incomplete: [
    "This page may be incomplete. There is no answer from:",
    "Данные могут быть неполными. Не отвечают:",
  ],
  journal: ["journal ", "журнал "],
  node: ["node ", "узел "],
});

const inWords = (part: string) => part.replace(/^journal /, t.journal).replace(/^node /, t.node);

export function Silence() {
  const parts = [...new Set([...useStore(silences).values()].flat())];
  return parts.length > 0 ? (
    <div class="silence">
      <Notice tone="warn">
        {t.incomplete} {formatList(parts.map(inWords))}.
      </Notice>
    </div>
  ) : null;
}
