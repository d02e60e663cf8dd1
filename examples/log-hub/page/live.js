// Shows messages as they pass. For each exchange the broker makes an anonymous queue, which gets
// copies, takes nothing from the workers, and goes when the page does.
// Anyone can write a log line, so what arrives goes into textContent and never into HTML.
import { listen } from "./stomp.js";

const EXCHANGES = ["logs", "github", "sensors"];
const MAX_ROWS = 200;
const MAX_TEXT = 2000;
const MAX_READINGS = 30;
const RECONNECT_MS = 1000;

const element = (id) => document.getElementById(id);
const readings = [];
let hangUp = () => {};
let reconnection;

function showStatus(state, text) {
  element("status").dataset.state = state;
  element("status").textContent = text;
}

function showReading(celsius) {
  readings.push(celsius);
  readings.splice(0, readings.length - MAX_READINGS);
  const low = Math.min(...readings) - 0.1;
  const range = Math.max(...readings) + 0.1 - low;
  const step = 100 / Math.max(readings.length - 1, 1);
  const points = readings.map((value, place) => [place * step, 30 - (30 * (value - low)) / range]);
  element("curve").setAttribute("points", points.join(" "));
  element("sensors").textContent = `${celsius.toFixed(1)} °C`;
}

function showRow(fields) {
  const row = element("row").content.firstElementChild.cloneNode(true);
  row.dataset.level = fields.level;
  row.querySelector("time").textContent = new Date().toLocaleTimeString("en-GB");
  for (const [name, value] of Object.entries(fields)) {
    row.querySelector(`.${name}`).textContent = String(value ?? "").slice(0, MAX_TEXT);
  }
  element("feed").prepend(row);
  element("feed").children[MAX_ROWS]?.remove();
}

function parse(body) {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {};
  }
}

function showMessage({ headers, body }) {
  const exchange = EXCHANGES[headers.get("subscription")];
  const event = parse(body);
  if (exchange === "sensors") {
    if (Number.isFinite(event.celsius)) {
      showReading(event.celsius);
    }
    return;
  }
  const { head_commit: commit, pusher, repository } = event;
  const push = commit && `${pusher?.name} pushed to ${repository?.full_name}: ${commit.message}`;
  element(exchange).textContent = Number(element(exchange).textContent) + 1;
  showRow({
    level: exchange === "github" ? "github" : (event.level ?? "info"),
    text: push ?? event.text ?? body,
    key: headers.get("destination").split("/").slice(3).join("/"),
    id: headers.get("amqp-message-id") ?? headers.get("x-gmt-message-id"),
  });
}

function bind(key) {
  hangUp();
  clearTimeout(reconnection);
  const login = new URLSearchParams(location.hash.slice(1));
  const port = Number(login.get("port"));
  if (!login.has("password") || !port) {
    showStatus("down", "Open the whole address that the hub printed");
    return;
  }
  showStatus("waiting", "Connecting");
  hangUp = listen({
    url: `ws://127.0.0.1:${port}/ws`,
    login: "viewer",
    passcode: login.get("password"),
    destinations: EXCHANGES.map((name) => `/exchange/${name}/${key.replaceAll("/", "%2F")}`),
    onReady: () => showStatus("live", `Live on ${key}`),
    onMessage: showMessage,
    onClose: (refusal) => {
      showStatus("down", refusal ?? "The broker is away");
      if (!refusal) {
        reconnection = setTimeout(bind, RECONNECT_MS, key);
      }
    },
  });
}

element("binding").addEventListener("submit", (event) => {
  event.preventDefault();
  element("key").value = event.submitter?.value || element("key").value;
  element("feed").replaceChildren();
  bind(element("key").value);
});
addEventListener("hashchange", () => bind(element("key").value));
bind(element("key").value);
