// The console's entry point: the areas that it has, inside the shell.
import "./ui/theme.css";
import "./ui/base.css";
import { render } from "preact";
import { App } from "./shell/app";
import { adapters } from "./pages/adapters";
import { admin } from "./pages/admin";
import { alerts } from "./pages/alerts";
import { broker } from "./pages/broker";
import { definitions } from "./pages/definitions";
import { files } from "./pages/files";
import { journeys } from "./pages/journeys";
import { overview } from "./pages/overview";
import { queues } from "./pages/queues";
import { system } from "./pages/system";

const areas = [
  overview,
  alerts,
  journeys,
  queues,
  definitions,
  system,
  adapters,
  files,
  broker,
  admin,
];

render(<App areas={areas} />, document.body);
