// The conversation that test_clients.py describes, with amqplib.
import { Buffer } from "node:buffer";
import console from "node:console";
import { argv } from "node:process";

import amqp from "amqplib";

const REPLY_TO = "amq.rabbitmq.reply-to";

// Subscribes, and only then gives a promise of the first delivery.
async function subscribe(channel, queue, options) {
  let deliver;
  const first = new Promise((resolve) => {
    deliver = resolve;
  });
  await channel.consume(queue, deliver, options);
  return { first };
}

async function order(channel, name) {
  await channel.assertExchange(name, "topic");
  await channel.assertQueue(name);
  await channel.bindQueue(name, name, "order.*");

  channel.publish(name, "order.paid", Buffer.from("order 1001"), {
    persistent: true,
    headers: { shop: "Тверь", lines: 3 },
  });
  await channel.waitForConfirms();
  console.log("confirmed");

  await channel.prefetch(10);
  const orders = await subscribe(channel, name);
  const message = await orders.first;
  const { shop, lines } = message.properties.headers;
  const key = message.fields.routingKey;
  console.log(`received ${key}: ${message.content}, shop ${shop}, lines ${lines}`);
  channel.ack(message);
  await channel.close();
}

async function call(server, client) {
  const { queue: service } = await server.assertQueue("", { exclusive: true });
  const requests = await subscribe(server, service, { noAck: true });
  const replies = await subscribe(client, REPLY_TO, { noAck: true });

  client.sendToQueue(service, Buffer.from("ping"), { replyTo: REPLY_TO, correlationId: "call-1" });
  const request = await requests.first;
  const { replyTo, correlationId } = request.properties;
  server.sendToQueue(replyTo, Buffer.from(`${request.content}`.toUpperCase()), { correlationId });
  const reply = await replies.first;
  console.log(`reply to ${reply.properties.correlationId}: ${reply.content}`);
}

const [port, name] = argv.slice(2);
const connection = await amqp.connect(`amqp://guest:guest@127.0.0.1:${port}`);
await order(await connection.createConfirmChannel(), name);
await call(await connection.createChannel(), await connection.createChannel());
await connection.close();
