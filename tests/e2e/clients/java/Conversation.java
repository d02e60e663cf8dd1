import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** The conversation that test_clients.py describes, with RabbitMQ's Java client. */
public class Conversation {
  private static final String REPLY_TO = "amq.rabbitmq.reply-to";
  private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);

  public static void main(String[] arguments) throws Exception {
    var factory = new ConnectionFactory();
    factory.setHost("127.0.0.1");
    factory.setPort(Integer.parseInt(arguments[0]));
    factory.setAutomaticRecoveryEnabled(false);
    try (Connection connection = factory.newConnection()) {
      order(connection.createChannel(), arguments[1]);
      call(connection.createChannel(), connection.createChannel());
    }
  }

  private static void order(Channel channel, String name) throws Exception {
    channel.exchangeDeclare(name, "topic", true);
    channel.queueDeclare(name, true, false, false, null);
    channel.queueBind(name, name, "order.*");

    channel.confirmSelect();
    Map<String, Object> headers = Map.of("shop", "Тверь", "lines", 3L);
    var properties = new BasicProperties.Builder().deliveryMode(2).headers(headers).build();
    channel.basicPublish(name, "order.paid", properties, "order 1001".getBytes(UTF_8));
    channel.waitForConfirmsOrDie();
    OUT.println("confirmed");

    channel.basicQos(10);
    Delivery message = subscribe(channel, name, false).take();
    Map<String, Object> received = message.getProperties().getHeaders();
    OUT.printf(
        "received %s: %s, shop %s, lines %s%n",
        message.getEnvelope().getRoutingKey(),
        text(message),
        received.get("shop"),
        received.get("lines"));
    channel.basicAck(message.getEnvelope().getDeliveryTag(), false);
  }

  private static void call(Channel server, Channel client) throws Exception {
    String service = server.queueDeclare().getQueue();
    var requests = subscribe(server, service, true);
    var replies = subscribe(client, REPLY_TO, true);

    var asking = new BasicProperties.Builder().replyTo(REPLY_TO).correlationId("call-1").build();
    client.basicPublish("", service, asking, "ping".getBytes(UTF_8));
    Delivery request = requests.take();
    BasicProperties asked = request.getProperties();
    var answering = new BasicProperties.Builder().correlationId(asked.getCorrelationId()).build();
    byte[] answer = text(request).toUpperCase(Locale.ROOT).getBytes(UTF_8);
    server.basicPublish("", asked.getReplyTo(), answering, answer);
    Delivery reply = replies.take();
    OUT.printf("reply to %s: %s%n", reply.getProperties().getCorrelationId(), text(reply));
  }

  private static BlockingQueue<Delivery> subscribe(Channel channel, String queue, boolean autoAck)
      throws IOException {
    var inbox = new LinkedBlockingQueue<Delivery>();
    channel.basicConsume(queue, autoAck, (tag, delivery) -> inbox.add(delivery), tag -> {});
    return inbox;
  }

  private static String text(Delivery delivery) {
    return new String(delivery.getBody(), UTF_8);
  }
}
