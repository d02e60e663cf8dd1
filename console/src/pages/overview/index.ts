// The overview, and what is behind its tiles.
import "./overview.css";
import { type Area, route } from "../../lib/area";
import { OverviewPage } from "./overview_page";
import { TilePage } from "./tile_page";
import { health } from "./words";

export const overview: Area = {
  routes: [route("/", "viewer", OverviewPage), route("/status/:tile", "status", TilePage)],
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
  ],
};
