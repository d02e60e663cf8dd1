// Finding a message, and its journey.
import { type Area, route } from "../../lib/area";
import { JourneyPage } from "./journey_page";
import { SearchPage } from "./search_page";
import { t } from "./words";

export const journeys: Area = {
  routes: [route("/journeys", "viewer", SearchPage), route("/journeys/:id", "viewer", JourneyPage)],
  navigation: [
    {
      section: "main",
      order: 20,
      label: () => t.find,
      icon: "journey",
      path: "/journeys",
      needs: "viewer",
    },
  ],
};
