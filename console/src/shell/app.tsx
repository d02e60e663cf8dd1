// The root: the login form, or the page that the link names inside the frame that all pages share.
import "./shell.css";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Area, findRoute, type Route } from "../lib/area";
import { useAction } from "../lib/hooks";
import { language } from "../lib/i18n";
import { href, place } from "../lib/router";
import { beginSession, can, session } from "../lib/session";
import { useStore } from "../lib/store";
import { Button, Card, Confirmation, Empty, Failed, type IconName, Page, Toasts } from "../ui";
import { Login } from "./login";
import { Navigation } from "./navigation";
import { Silence } from "./silence";
import { TopBar } from "./top_bar";
import { t } from "./words";

function DeadEnd({ title, text, icon }: { title: string; text: string; icon: IconName }) {
  return (
    <Page title={title}>
      <Card>
        <Empty icon={icon} title={text} action={<Button href={href("/")}>{t.home}</Button>} />
      </Card>
    </Page>
  );
}

function RoutedPage({ routes, path }: { routes: Route[]; path: string }) {
  const [error] = useErrorBoundary((thrown) => console.error(thrown)) as [unknown, unknown];
  const found = findRoute(routes, path);
  if (error) {
    return (
      <DeadEnd
        title={t.broken}
        text={error instanceof Error ? error.message : t.broken}
        icon="warn"
      />
    );
  }
  if (!found) {
    return <DeadEnd title={t.noPage} text={t.noPageText} icon="search" />;
  }
  if (!can(found.needs)) {
    return <DeadEnd title={t.forbidden} text={t.forbiddenText} icon="lock" />;
  }
  return <found.page {...found.names} />;
}

function Frame({ areas, hidden }: { areas: Area[]; hidden: boolean }) {
  const { path } = useStore(place);
  const [menuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  // As after loading a document, a screen reader and the Tab key start from the new content.
  useLayoutEffect(() => {
    if (shownPath.current !== path) {
      shownPath.current = path;
      scrollTo(0, 0);
      if (!main.current?.contains(document.activeElement)) {
        main.current?.focus({ preventScroll: true });
      }
    }
  }, [path]);
  useEffect(() => place.watch(() => setMenuOpen(false)), []);
  return (
    <div
      class="shell"
      hidden={hidden}
      data-menu-open={menuOpen}
      onKeyDown={(event) => event.key === "Escape" && setMenuOpen(false)}
    >
      <button type="button" class="skip button" onClick={() => main.current?.focus()}>
        {t.skip}
      </button>
      <TopBar menuOpen={menuOpen} onMenu={() => setMenuOpen(!menuOpen)} />
      <Navigation
        entries={areas.flatMap((area) => area.navigation)}
        path={path}
        onFollow={() => setMenuOpen(false)}
      />
      <main ref={main} tabIndex={-1}>
        <Silence />
        <RoutedPage key={path} routes={areas.flatMap((area) => area.routes)} path={path} />
      </main>
      <Confirmation />
      <Toasts />
    </div>
  );
}

export function App({ areas }: { areas: Area[] }) {
  const { user, ended } = useStore(session);
  document.documentElement.lang = useStore(language);
  const [known, setKnown] = useState(false);
  const start = useAction(() => beginSession().then(() => setKnown(true)));
  useLayoutEffect(start.run, []);
  if (!known) {
    return start.error ? (
      <main>
        <Failed error={start.error} retry={start.run} />
      </main>
    ) : null;
  }
  return (
    <>
      {user && <Frame key={user.name} areas={areas} hidden={ended} />}
      {(!user || ended) && <Login lastUser={user?.name} />}
    </>
  );
}
