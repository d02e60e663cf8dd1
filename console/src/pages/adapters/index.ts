// The list of adapters. One adapter is shown on its system's page.
import "./adapters.css";
import { type Area, route } from "../../lib/area";
import { terms } from "./adapter";
import { AdaptersPage } from "./list";

export const adapters: Area = {
  routes: [route("/adapters", "bus", AdaptersPage)],
  navigation: [
    {
      section: "bus",
      order: 20,
      label: () => terms.adapters,
      icon: "adapter",
      path: "/adapters",
      needs: "bus",
    },
  ],
};
