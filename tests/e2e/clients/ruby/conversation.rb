# frozen_string_literal: true

# The conversation that test_clients.py describes, with Bunny.

require "bunny"

REPLY_TO = "amq.rabbitmq.reply-to"

# Subscribes, and returns a queue that fills with [delivery, properties, body].
def subscribe(channel, queue, no_ack:)
  inbox = Thread::Queue.new
  tag = channel.generate_consumer_tag
  channel.basic_consume(queue, tag, no_ack) { |*message| inbox << message }
  inbox
end

def order(channel, name)
  exchange = channel.topic(name, durable: true)
  channel.queue(name, durable: true).bind(exchange, routing_key: "order.*")

  channel.confirm_select
  headers = { shop: "Тверь", lines: 3 }
  exchange.publish("order 1001", routing_key: "order.paid", persistent: true, headers: headers)
  puts "confirmed" if channel.wait_for_confirms

  channel.prefetch(10)
  delivery, properties, body = subscribe(channel, name, no_ack: false).pop
  shop, lines = properties.headers.values_at("shop", "lines")
  puts "received #{delivery.routing_key}: #{body}, shop #{shop}, lines #{lines}"
  channel.ack(delivery.delivery_tag)
end

def call(server, client)
  service = server.queue("", exclusive: true).name
  requests = subscribe(server, service, no_ack: true)
  replies = subscribe(client, REPLY_TO, no_ack: true)

  client.basic_publish("ping", "", service, reply_to: REPLY_TO, correlation_id: "call-1")
  _, request, body = requests.pop
  server.basic_publish(body.upcase, "", request.reply_to, correlation_id: request.correlation_id)
  _, reply, body = replies.pop
  puts "reply to #{reply.correlation_id}: #{body}"
end

port, name = ARGV
connection = Bunny.new(host: "127.0.0.1", port: Integer(port), automatically_recover: false).start
order(connection.create_channel, name)
call(connection.create_channel, connection.create_channel)
connection.close
