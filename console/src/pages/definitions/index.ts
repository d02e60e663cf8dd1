// The routes and navigation entries of the bus's definitions, their history and their transfer.
import { type Area, route } from "../../lib/area";
import { buckets } from "./buckets";
import { errorCodes } from "./error_codes";
import { groups } from "./groups";
import { History, t as history, VersionPage } from "./history";
import { hooks } from "./hooks";
import { retries } from "./retries/policies";
import { routes } from "./routes/list";
import { schedules } from "./schedules";
import { areaOf } from "./subject";
import { systems } from "./systems/list";
import { Transfer } from "./transfer/page";
import { t as transfer } from "./transfer/words";

const areas = [systems, groups, routes, retries, errorCodes, buckets, schedules, hooks].map(areaOf);
const admin = { section: "admin", needs: "administrator" } as const;

export const definitions: Area = {
  routes: [
    ...areas.flatMap((area) => area.routes),
    route("/history", "administrator", History),
    route("/history/:version", "administrator", VersionPage),
    route("/transfer", "administrator", Transfer),
  ],
  navigation: [
    ...areas.flatMap((area) => area.navigation),
    { ...admin, order: 80, label: () => history.title, icon: "history", path: "/history" },
    { ...admin, order: 90, label: () => transfer.title, icon: "upload", path: "/transfer" },
  ],
};
