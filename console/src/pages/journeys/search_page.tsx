// Finds messages by the text of the search box and by filters.
import { useLayoutEffect, useState } from "preact/hooks";
import { type ApiError, toApiError } from "../../lib/api";
import { words } from "../../lib/i18n";
import { href, hrefWith, navigate, useQuery } from "../../lib/router";
import { path } from "../../lib/url";
import { Button, Card, Empty, Failed, Loading, Page } from "../../ui";
import { journeyHref } from "./journey";
import { FIELDS, type Meaning, meaningsOf, SCANNED } from "./meanings";
import { JourneyList } from "./search_results";
import { t as shared } from "./words";

const t = words({
  hint: [
    "Type an id, an object, a system or a data type in the search box above, or use the filters.",
    "Введите в строке поиска идентификатор, объект, систему или тип данных либо задайте фильтры.",
  ],
  takenAs: ["Searching by", "Ищем по полю"],
  drop: ["Clear the search", "Очистить поиск"],
  nothing: [
    (text: string) => `Nothing was found for “${text}”`,
    (text: string) => `По запросу «${text}» ничего не найдено`,
  ],
  nothingText: [
    "An id must be typed in full. If the sender is offline, the message is still with its " +
      "adapter, and will show here once it reaches the hub. To look through older messages too, " +
      "choose what the text is:",
    "Идентификатор нужно ввести целиком. Если отправитель не на связи, сообщение ещё в его " +
      "адаптере и появится здесь, когда дойдёт до хаба. Чтобы просмотреть и более старые " +
      "сообщения, укажите, что вы ввели:",
  ],
});

interface Guess {
  text: string;
  meanings?: Meaning[];
  error?: ApiError;
}

/** Goes straight to the journey if the text is one message's id, unless the link says `as`. */
function useMeanings(text: string, isChosen: boolean) {
  const [guess, setGuess] = useState<Guess>();
  const [round, setRound] = useState(0);
  useLayoutEffect(() => {
    let isWanted = true;
    if (text) {
      meaningsOf(text).then(
        ({ all, only }) => {
          if (isWanted && only && !isChosen) {
            navigate(journeyHref(text, only.sequence), { replace: true });
          } else if (isWanted) {
            setGuess({ text, meanings: all });
          }
        },
        (error: unknown) => isWanted && setGuess({ text, error: toApiError(error) }),
      );
    }
    return () => void (isWanted = false);
  }, [text, round]);
  return { ...(guess?.text === text && guess), retry: () => setRound(round + 1) };
}

function Choice({ meaning, current }: { meaning: Meaning; current?: Meaning }) {
  const [{ q }] = useQuery();
  const { field, value } = meaning;
  const to = hrefWith({ as: field, of: value !== q && value, [field]: null, after: null });
  return (
    <Button
      small
      pressed={current && current.field === field && current.value === value}
      onClick={() => navigate(to)}
    >
      {shared[field]}: {value}
    </Button>
  );
}

function Nothing({ text }: { text: string }) {
  const choices = (
    <div class="row search-choices">
      {SCANNED.map((field) => (
        <Choice key={field} meaning={{ field, value: text }} />
      ))}
      {/^[1-9]\d{0,14}$/.test(text) && (
        <Button small href={href(path`/journeys/${text}`)}>
          {shared.unnamed(Number(text))}
        </Button>
      )}
    </div>
  );
  return (
    <Card>
      <Empty icon="search" title={t.nothing(text)} action={choices}>
        {t.nothingText}
      </Empty>
    </Card>
  );
}

function Search() {
  const [{ q: text = "", as, of = text }] = useQuery();
  const field = text ? FIELDS.find((each) => each === as) : undefined;
  const { meanings, error, retry } = useMeanings(text, field !== undefined);
  const current = field ? { field, value: of } : meanings?.[0];
  if (!text) {
    return <JourneyList />;
  }
  if (!current) {
    const waiting = error ? <Failed error={error} retry={retry} /> : <Loading />;
    return meanings ? <Nothing text={text} /> : <Card>{waiting}</Card>;
  }
  return (
    <>
      <div class="row search-meanings" role="group" aria-label={t.takenAs}>
        <span class="muted">{t.takenAs}</span>
        {(meanings?.length ? meanings : [current]).map((meaning) => (
          <Choice key={meaning.field + meaning.value} {...{ meaning, current }} />
        ))}
        <Button
          small
          kind="quiet"
          icon="close"
          label={t.drop}
          href={hrefWith({ q: null, as: null, of: null, after: null })}
        />
      </div>
      <JourneyList meaning={current} />
    </>
  );
}

export function SearchPage() {
  return (
    <Page title={shared.find} description={t.hint}>
      <Search />
    </Page>
  );
}
