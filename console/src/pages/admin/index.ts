// The routes and navigation entries of the administration's pages.
import "./admin.css";
import { h } from "preact";
import { type Area, type NavigationEntry, route } from "../../lib/area";
import { Audit } from "./audit/page";
import { LimitPage, NewLimit } from "./limits";
import { PermissionPage, TopicPermissionPage } from "./permission";
import { PolicyPage } from "./policies/form";
import { PolicyList } from "./policies/list";
import { type Sort, SORTS } from "./policies/sorts";
import { Tokens } from "./tokens";
import { NewUser, UserPage } from "./user";
import { Users } from "./users";
import { NewVhost, VhostPage, Vhosts } from "./vhosts";
import { titles } from "./words";

const policyRoutes = (sort: Sort) => [
  route(`/${sort}`, "management", () => h(PolicyList, { sort })),
  route(SORTS[sort].fresh, SORTS[sort].needs, () => h(PolicyPage, { sort })),
  route(`/${sort}/:vhost/:name`, "policymaker", (names) => h(PolicyPage, { sort, ...names })),
];

type Entry = Pick<NavigationEntry, "icon" | "needs" | "also">;

const entries: Record<"users" | "tokens" | "vhosts" | "policies" | "audit", Entry> = {
  users: {
    icon: "user",
    needs: "administrator",
    also: [
      "/new/user",
      "/permissions",
      "/new/permission",
      "/topic-permissions",
      "/new/topic-permission",
    ],
  },
  tokens: { icon: "key", needs: "management" },
  vhosts: { icon: "globe", needs: "administrator", also: ["/new/vhost", "/limits", "/new/limit"] },
  policies: {
    icon: "shield",
    needs: "management",
    also: ["/operator-policies", ...Object.values(SORTS).map((sort) => sort.fresh)],
  },
  audit: { icon: "list", needs: "administrator" },
};

// The forms of new things are under /new, since "new" is as good a name for a user as any.
export const admin: Area = {
  routes: [
    route("/users", "administrator", Users),
    route("/new/user", "administrator", NewUser),
    route("/users/:name", "administrator", UserPage),
    route("/new/permission", "administrator", () => PermissionPage({})),
    route("/permissions/:vhost/:user", "administrator", PermissionPage),
    route("/new/topic-permission", "administrator", () => TopicPermissionPage({})),
    route("/topic-permissions/:vhost/:user/:exchange", "administrator", TopicPermissionPage),
    route("/tokens", "management", Tokens),
    route("/vhosts", "administrator", Vhosts),
    route("/new/vhost", "administrator", NewVhost),
    route("/vhosts/:name", "administrator", VhostPage),
    route("/new/limit/:vhost/:name", "administrator", NewLimit),
    route("/limits/:vhost/:name", "administrator", LimitPage),
    ...policyRoutes("policies"),
    ...policyRoutes("operator-policies"),
    route("/audit", "administrator", Audit),
  ],
  navigation: Object.entries(entries).map(([name, entry], index) => ({
    ...entry,
    section: "admin",
    order: 10 + 10 * index,
    label: () => titles[name as keyof typeof entries],
    path: `/${name}`,
  })),
};
