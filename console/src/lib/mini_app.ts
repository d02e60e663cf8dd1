// The console inside Telegram. That puts a signed login into the link, where the router would take
// it for a page, so it is taken out before anything else runs.
const KEY = "waybill.telegram";

function takeInitData(): string | null {
  if (!new URLSearchParams(location.search).has("telegram")) {
    return null;
  }
  const given = new URLSearchParams(location.hash.slice(1)).get("tgWebAppData");
  if (given) {
    history.replaceState(null, "", "#/");
  }
  try {
    if (given) {
      sessionStorage.setItem(KEY, given); // for a reload
    }
    return sessionStorage.getItem(KEY);
  } catch {
    return given; // A page inside another site's may be denied all storage.
  }
}

/** Null outside Telegram. */
export const initData = takeInitData();
