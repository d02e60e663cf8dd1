// The routes and navigation entries of the broker's pages.
import "./broker.css";
import { type Area, type NavigationEntry, route } from "../../lib/area";
import { Bindings } from "./bindings/page";
import { ClusterPage } from "./cluster/page";
import { terms } from "./connections/connection";
import { Consumers } from "./connections/consumers";
import { Connections } from "./connections/list";
import { ConnectionPage } from "./connections/page";
import { features } from "./exchanges/exchange";
import { Exchanges } from "./exchanges/list";
import { ExchangePage } from "./exchanges/page";
import { Publish } from "./messages/publish";
import { Tail } from "./messages/tail";
import { nouns } from "./names";
import { NodePage } from "./node";

const entries: Omit<NavigationEntry, "section" | "order" | "needs">[] = [
  { label: () => nouns.exchanges, icon: "exchange", path: "/exchanges" },
  { label: () => features.bindings, icon: "link", path: "/bindings" },
  {
    label: () => terms.connections,
    icon: "connection",
    path: "/connections",
    also: ["/consumers"],
  },
  { label: () => nouns.publish, icon: "send", path: "/publish" },
  { label: () => nouns.tail, icon: "pulse", path: "/tail" },
];

export const broker: Area = {
  routes: [
    route("/exchanges", "management", Exchanges),
    route("/exchanges/:vhost/:name", "management", ExchangePage),
    route("/bindings", "management", Bindings),
    route("/connections", "management", Connections),
    route("/connections/:name", "management", ConnectionPage),
    route("/consumers", "management", Consumers),
    route("/publish", "management", Publish),
    route("/tail", "management", Tail),
    route("/node", "monitoring", NodePage),
    route("/cluster", "monitoring", ClusterPage),
  ],
  navigation: [
    ...entries.map((entry, index): NavigationEntry => ({
      ...entry,
      section: "broker",
      order: 20 + 10 * index,
      needs: "management",
    })),
    {
      section: "broker",
      order: 90,
      label: () => nouns.node,
      icon: "server",
      path: "/node",
      needs: "monitoring",
    },
    {
      section: "broker",
      order: 100,
      label: () => nouns.cluster,
      icon: "hub",
      path: "/cluster",
      needs: "monitoring",
    },
  ],
};
