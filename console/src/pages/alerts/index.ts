// Alerts and silences, and the definitions of when alerts fire and where they go.
import { type Area, route } from "../../lib/area";
import { areaOf } from "../definitions/subject";
import { health } from "../overview/words";
import { bots } from "./bots";
import { AlertsPage } from "./list";
import { receivers } from "./receivers";
import { rules } from "./rules";

const listed = [receivers, bots].map(areaOf);

export const alerts: Area = {
  routes: [
    route("/alerts", "status", AlertsPage),
    ...[...listed, areaOf(rules)].flatMap((area) => area.routes),
  ],
  navigation: [
    {
      section: "main",
      order: 40,
      label: () => health.alerts,
      icon: "bell",
      path: "/alerts",
      also: [rules.path],
      needs: "status",
    },
    ...listed.flatMap((area) => area.navigation),
  ],
};
