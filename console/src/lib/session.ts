// Who is logged in, and what their tags let them see.
import { api, credentials } from "./api";
import { initData } from "./mini_app";
import { Store } from "./store";

/**
 * The least tag that something needs. Every user of the console counts as a "viewer". "bus" is
 * the right to read systems and adapters, and "status" the right to read the status and alerts.
 */
export type Need =
  "viewer" | "bus" | "status" | "management" | "policymaker" | "monitoring" | "administrator";

export interface User {
  name: string;
  tags: string[];
  /** The virtual hosts that the user can see. */
  vhosts: string[];
  /** The user has logged in to a cluster, and not to a single node. */
  clustered: boolean;
}

export interface Session {
  user: User | null;
  /** The server has forgotten it. The user stays, so that the page and its forms do. */
  ended: boolean;
}

interface SessionAnswer {
  user: string | null;
  tags?: string[];
  csrf?: string;
  clustered?: boolean;
}

export const session = new Store<Session>({ user: null, ended: false });

const GRANTED_BY: Record<Need, string[]> = {
  viewer: ["viewer", "management", "policymaker", "monitoring"],
  bus: ["viewer", "monitoring"],
  status: ["viewer", "monitoring"],
  management: ["management", "policymaker", "monitoring"],
  policymaker: ["policymaker"],
  monitoring: ["monitoring"],
  administrator: [],
};

function grants(tags: string[], need: Need): boolean {
  return tags.some((tag) => tag === "administrator" || GRANTED_BY[need].includes(tag));
}

export function can(need: Need): boolean {
  const { tags = [], vhosts = [] } = session.value.user ?? {};
  return grants(tags, need) || (need === "bus" && vhosts.includes("/"));
}

export const isClustered = () => session.value.user?.clustered ?? false;

/** Takes up the session that the browser's cookie names, if there is one. */
export async function resumeSession(): Promise<void> {
  const answer = await api.get<SessionAnswer>("/session");
  const { user: name, tags = [], csrf = "", clustered = false } = answer;
  credentials.csrf = csrf;
  if (name === null) {
    const { user } = session.value;
    session.set({ user, ended: user !== null });
    return;
  }
  const vhosts = grants(tags, "management")
    ? await api.get<{ name: string }[]>("/vhosts", { columns: "name" })
    : [];
  const user = { name, tags, vhosts: vhosts.map((each) => each.name), clustered };
  session.set({ user, ended: false });
}

/** At the start. Inside Telegram it logs in by itself, and a refusal leaves the login form. */
export async function beginSession(): Promise<void> {
  if (initData) {
    const opening = api.post<{ secret: string }>("/session", { telegram: initData });
    credentials.secret = (await opening.catch(() => undefined))?.secret ?? "";
  }
  await resumeSession();
}

export async function logIn(username: string, password: string): Promise<void> {
  credentials.secret = "";
  await api.post("/session", { username, password });
  await resumeSession();
}

export async function logOut(): Promise<void> {
  await api.delete("/session");
  credentials.csrf = "";
  session.set({ user: null, ended: false });
}

// After a refusal the session may have ended, the tags may have changed, or another tab may have
// logged in anew. Asking again settles all three.
let asking: Promise<void> | undefined;
credentials.onRefused = () => {
  asking ??= resumeSession()
    .catch(() => undefined)
    .finally(() => (asking = undefined));
};
