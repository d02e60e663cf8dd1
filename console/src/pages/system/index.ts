// A system's health. Its definition is edited among the other definitions.
import "./system.css";
import { type Area, route } from "../../lib/area";
import { SystemPage } from "./page";

export const system: Area = {
  routes: [route("/systems/:address", "bus", SystemPage)],
  navigation: [],
};
