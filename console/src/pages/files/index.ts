// The routes and navigation entries of this area.
import type { Area } from "../../lib/area";

export const files: Area = { routes: [], navigation: [] };
