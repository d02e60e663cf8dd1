// Takes a port and a unique name, goes through AMQP 1.0's features with rhea, and reports.
import { once } from "node:events";
import rhea from "rhea";

const [port, name] = process.argv.slice(2);
const login = { host: "127.0.0.1", username: "guest", password: "guest", reconnect: false };
const connection = rhea.connect({ ...login, port: Number(port), container_id: name });

async function openSender(target) {
  const sender = connection.open_sender({ target });
  await once(sender, "sendable");
  return sender;
}

async function openReceiver(source, options = {}) {
  const settings = { source, credit_window: 0, autoaccept: false, ...options };
  const receiver = connection.open_receiver(settings);
  await once(receiver, "receiver_open");
  return receiver;
}

async function send(sender, ...messages) {
  for (const message of messages) {
    sender.send({ durable: true, ...message });
    await once(sender, "accepted");
  }
}

async function take(receiver) {
  receiver.add_credit(1);
  return (await once(receiver, "message"))[0];
}

async function drain(receiver) {
  const bodies = [];
  const note = ({ message, delivery }) => {
    bodies.push(message.body);
    delivery.accept();
  };
  receiver.on("message", note);
  receiver.drain_credit();
  receiver.add_credit(10_000);
  await once(receiver, "receiver_drained");
  receiver.off("message", note);
  receiver.drain = false;
  return bodies;
}

const sender = await openSender({ address: name });
const numbered = [1, 2, 3].map((n) => ({ body: `order ${n}`, application_properties: { n } }));
await send(sender, ...numbered);
const browser = await openReceiver({ address: name, distribution_mode: "copy" });
console.log("browsed:", (await drain(browser)).join());
const chooser = await openReceiver({ address: name, filter: rhea.filter.selector("n > 1") });
console.log("selected:", (await drain(chooser)).join());
chooser.close();

const receiver = await openReceiver({ address: `/queues/${name}` });
const counts = [];
for (const settle of [
  (d) => d.release(),
  (d) => d.modified({ delivery_failed: true }),
  (d) => d.accept(),
]) {
  const { message, delivery } = await take(receiver);
  counts.push(message.delivery_count);
  settle(delivery);
}
console.log("delivery counts:", counts.join());

const answers = await openReceiver({ dynamic: true });
const id = rhea.string_to_uuid("12345678-1234-5678-1234-567812345678");
await send(sender, { body: { shop: "Тверь" }, message_id: id, reply_to: answers.source.address });
const request = await take(receiver);
request.delivery.accept();
const { body, message_id, reply_to } = request.message;
await send(await openSender({}), { to: reply_to, body: body.shop, correlation_id: message_id });
const { message: answer, delivery } = await take(answers);
delivery.accept();
console.log("answer:", answer.body, rhea.uuid_to_string(answer.correlation_id));

// More than the 2,048 frames of the client's session window.
const many = 3000;
for (let sent = 0; sent < many; sent += 1000) {
  for (let n = 0; n < 999; n++) {
    sender.send({ body: sent + n });
  }
  const last = sender.send({ body: sent + 999 });
  while (!last.remote_settled) {
    await once(sender, "settled");
  }
}
const bodies = await drain(receiver);
console.log("in order:", bodies.filter((each, at) => each === at).length);

const topic = { address: name, capabilities: ["topic"] };
const subscribe = () =>
  openReceiver({ ...topic, durable: 2, expiry_policy: "never" }, { name: "feed" });
const first = await subscribe();
first.detach();
await once(first, "receiver_close");
await send(await openSender(topic), { body: "missed" });
const second = await subscribe();
console.log("durable:", (await drain(second)).join());
second.close();

const wrong = connection.open_receiver({
  source: { address: name, filter: rhea.filter.selector("n >") },
});
await once(wrong, "receiver_error");
console.log("refused:", wrong.error.condition);
connection.close();
await once(connection, "connection_close");
