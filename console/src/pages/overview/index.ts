// The overview, what is behind its tiles, and the alerts.
import "./overview.css";
import { type Area, route } from "../../lib/area";
import { AlertsPage } from "./alerts";
import { OverviewPage } from "./overview_page";
import { TilePage } from "./tile_page";
import { health } from "./words";

export const overview: Area = {
  routes: [
    route("/", "viewer", OverviewPage),
    route("/status/:tile", "status", TilePage),
    route("/alerts", "status", AlertsPage),
  ],
  navigation: [
    {
      section: "main",
      order: 10,
      label: () => health.overview,
      icon: "overview",
      path: "/",
      also: ["/status"],
      needs: "viewer",
    },
    {
      section: "main",
      order: 40,
      label: () => health.alerts,
      icon: "bell",
      path: "/alerts",
      needs: "status",
    },
  ],
};
