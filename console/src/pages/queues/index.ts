// Queues, their messages, and the jobs that replay, move and delete those.
import "./queues.css";
import { type Area, route } from "../../lib/area";
import { Jobs } from "./jobs/list";
import { Queues } from "./list";
import { MessagePage } from "./messages/page";
import { QueuePage } from "./page";
import { Parked } from "./parked";
import { terms } from "./queue";

export const queues: Area = {
  routes: [
    route("/queues", "management", Queues),
    route("/queues/:vhost/:name", "management", QueuePage),
    route("/queues/:vhost/:name/:sequence", "management", MessagePage),
    route("/parked", "viewer", Parked),
    route("/jobs", "management", Jobs),
  ],
  navigation: [
    {
      section: "main",
      order: 30,
      label: () => terms.parkedInShort,
      icon: "parked",
      path: "/parked",
      needs: "viewer",
    },
    {
      section: "broker",
      order: 10,
      label: () => terms.queues,
      icon: "queue",
      path: "/queues",
      needs: "management",
    },
    {
      section: "broker",
      order: 80,
      label: () => terms.jobs,
      icon: "list",
      path: "/jobs",
      needs: "management",
    },
  ],
};
