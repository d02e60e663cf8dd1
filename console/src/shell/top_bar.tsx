// The bar above every page: the search for a message, and the user's menu.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { toApiError } from "../lib/api";
import { href, hrefWith, navigate, place } from "../lib/router";
import { logOut, session } from "../lib/session";
import { useStore } from "../lib/store";
import { Button, Icon, Menu, Tag, toast } from "../ui";
import { LanguageChoice, ThemeChoice } from "./settings";
import { t } from "./words";

function Search() {
  const { path, query } = useStore(place);
  const searching = path === "/journeys";
  const sought = searching ? (query.q ?? "") : "";
  const [text, setText] = useState(sought);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => setText(sought), [sought, path]);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      // In the Russian layout, the same key gives a full stop.
      const slash = event.key === "/" || (event.code === "Slash" && event.key === ".");
      const typing = (event.target as Element).closest("input, textarea, select, dialog");
      if (slash && !typing && !event.ctrlKey && !event.metaKey && !event.altKey) {
        event.preventDefault();
        input.current?.focus();
        input.current?.select();
      }
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  const submit = (event: Event) => {
    event.preventDefault();
    const q = text.trim();
    navigate(searching && !q ? hrefWith({ q }) : href("/journeys", { q }));
  };
  return (
    <form class="top-search search-box" role="search" onSubmit={submit}>
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label={t.search}
        aria-keyshortcuts="/"
        placeholder={t.searchHint}
        autocapitalize="off"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {!text && <kbd aria-hidden="true">/</kbd>}
    </form>
  );
}

function UserMenu() {
  const { name, tags = [] } = session.value.user ?? {};
  const leave = () => logOut().catch((error: unknown) => toast(toApiError(error).message, "bad"));
  return (
    <Menu
      kind="quiet"
      icon="user"
      label={`${name ?? ""}: ${t.account}`}
      text={<span class="user-name">{name}</span>}
    >
      <div class="user-panel stack tight">
        <div class="row">
          <strong>{name}</strong>
          {tags.map((tag) => (
            <Tag key={tag}>{tag}</Tag>
          ))}
        </div>
        <span class="muted small">{t.language}</span>
        <LanguageChoice />
        <span class="muted small">{t.theme}</span>
        <ThemeChoice />
      </div>
      <Button kind="quiet" icon="logOut" onClick={leave}>
        {t.logOut}
      </Button>
    </Menu>
  );
}

export function TopBar({ menuOpen, onMenu }: { menuOpen: boolean; onMenu: () => void }) {
  return (
    <header class="top-bar">
      <div class="menu-button">
        <Button
          kind="quiet"
          icon={menuOpen ? "close" : "menu"}
          label={t.menu}
          expanded={menuOpen}
          onClick={onMenu}
        />
      </div>
      <a class="brand" href={href("/")}>
        <img src="console/icon.svg" alt="" width={28} height={28} />
        Waybill
      </a>
      <Search />
      <UserMenu />
    </header>
  );
}
