"""stomp.js and MQTT.js in Chromium, on a page from another port than the broker's."""

import pytest
from harness.api import Api
from harness.broker import HOST
from harness.browser import MQTT_JS, STOMP_JS, serving
from harness.speakers import Letter

pytestmark = pytest.mark.waybill_only

BODIES = ["Привет, мир".encode(), bytes(range(256)) * 1000]

# Each connects, and gives the page send(key, bytes), take() and leave(). `arrive` feeds take().
INBOX = """() => {
  const inbox = new TransformStream({}, {}, {highWaterMark: Infinity});
  const [writer, reader] = [inbox.writable.getWriter(), inbox.readable.getReader()];
  window.arrive = (bytes, city) => writer.write([Array.from(bytes), city]);
  window.take = async () => (await reader.read()).value;
}"""
STOMP = """(brokerURL, key) => new Promise((ready, refuse) => {
  const connectHeaders = {login: "guest", passcode: "guest"};
  const client = new StompJs.Client({brokerURL, connectHeaders, reconnectDelay: 0});
  client.onStompError = (frame) => refuse(new Error(frame.headers.message));
  client.onWebSocketClose = (event) => refuse(new Error(`closed with ${event.code}`));
  client.onConnect = () => {
    client.watchForReceipt("listening", () => ready());
    const note = (message) => arrive(message.binaryBody, message.headers.city);
    client.subscribe(`/topic/${key}`, note, {receipt: "listening"});
  };
  window.send = (to, bytes, city) =>
    client.publish({destination: `/topic/${to}`, binaryBody: bytes, headers: {city}});
  window.leave = () => new Promise((done) => {
    client.onWebSocketClose = (event) => done(event.wasClean);
    client.deactivate();
  });
  client.activate();
})"""
MQTT = """async (url, key, protocolVersion) => {
  const options = {username: "guest", password: "guest", protocolVersion, reconnectPeriod: 0};
  const client = await mqtt.connectAsync(url, options);
  client.on("message", (_, bytes, {properties}) => arrive(bytes, properties?.userProperties.city));
  await client.subscribeAsync(key, {qos: 1});
  window.send = (to, bytes, city) =>
    client.publishAsync(to, bytes, {qos: 1, properties: {userProperties: {city}}});
  window.leave = () => client.endAsync().then(() => true);
}"""
TRY_SOCKET = """(url) => new Promise((done) => {
  const socket = new WebSocket(url);
  socket.onopen = () => socket.send("CONNECT\\naccept-version:1.2\\nhost:/\\n\\n\\0");
  socket.onmessage = (event) => done(event.data.split("\\n")[0]);
  socket.onerror = () => done("no socket");
})"""


@pytest.fixture
def site(tmp_path, cleanup):
    (tmp_path / "index.html").write_text("<!doctype html><title>A page</title>")
    return cleanup.enter_context(serving(tmp_path))


@pytest.fixture
def broker(new_broker, site):
    return new_broker(config=f'[http]\nallowed_origins = ["http://{HOST}:{site}"]\n').start()


@pytest.mark.parametrize(
    ("library", "connect_page", "version", "city"),
    [(STOMP_JS, STOMP, None, "Тверь"), (MQTT_JS, MQTT, 5, "Тверь"), (MQTT_JS, MQTT, 4, None)],
    ids=["stomp.js", "mqtt.js-5", "mqtt.js-3.1.1"],
)
def test_page_talks_with_an_amqp_service(
    broker, site, open_page, speak, library, connect_page, version, city
):
    service = speak("amqp", Api(broker.http_port))
    service.listen("service")
    page = open_page(f"http://{HOST}:{site}/")
    page.add_script(library)
    page.evaluate(INBOX)
    page.evaluate(connect_page, broker.ws_url, "page", version)
    for body in BODIES:
        service.send(Letter("page", body, "text/plain", {"city": "Тверь"}))
        echo = """async () => {
          const [bytes, city] = await take();
          await send("service", Uint8Array.from(bytes), city);
        }"""
        page.evaluate(echo)
        answer = service.take()
        assert (answer.body, (answer.headers or {}).get("city")) == (body, city)
    assert page.evaluate("() => leave()")
    assert page.errors == []


def test_only_listed_or_own_pages_connect_and_only_local_ones_as_guest(broker, site, open_page):
    def answer_for(page, host=HOST):
        return open_page(page).evaluate(TRY_SOCKET, f"ws://{host}:{broker.http_port}/ws")

    assert answer_for(f"http://{HOST}:{site}/") == "CONNECTED"
    assert answer_for(f"http://other.test:{site}/") == "no socket"
    # What a page is once its site's name has been pointed at this machine.
    assert answer_for(f"http://rebound.test:{broker.http_port}/", "rebound.test") == "ERROR"
