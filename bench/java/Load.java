// Load from ActiveMQ's own client with its defaults: producers that each wait for every persistent
// message to be confirmed, and one consumer that checks them all.
//
//   Load URL BROKER_PID PRODUCERS WARMUP_SECONDS SECONDS

import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import javax.jms.BytesMessage;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;

public class Load {
  static final int IN_FLIGHT = 2000;
  static final byte[] FILLER = new byte[1024 - Integer.BYTES - Long.BYTES];
  // So that a growing backlog cannot pass for throughput.
  static final Semaphore room = new Semaphore(IN_FLIGHT);
  static final AtomicLong delivered = new AtomicLong();
  static volatile boolean isSending = true;
  static long[] next;

  public static void main(String[] words) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> fail(error));
    new Random(1).nextBytes(FILLER);
    var factory = new ActiveMQConnectionFactory(words[0]);
    var broker = ProcessHandle.of(Long.parseLong(words[1])).orElseThrow();
    var producers = new Thread[Integer.parseInt(words[2])];
    next = new long[producers.length];
    Session session = open(factory);
    session.createConsumer(session.createQueue("load")).setMessageListener(Load::check);
    for (int i = 0; i < producers.length; ++i) {
      int number = i;
      Session own = open(factory);
      (producers[i] = new Thread(() -> produce(own, number))).start();
    }

    TimeUnit.SECONDS.sleep(Long.parseLong(words[3]));
    double[] before = sample(broker);
    TimeUnit.SECONDS.sleep(Long.parseLong(words[4]));
    double[] change = sample(broker);
    Arrays.setAll(change, i -> change[i] - before[i]);
    isSending = false;
    for (Thread producer : producers) {
      producer.join();
    }
    if (!room.tryAcquire(IN_FLIGHT, 60, TimeUnit.SECONDS)) {
      fail(new IllegalStateException("messages were lost"));
    }
    System.out.printf(
        Locale.ROOT,
        "{\"msgs_per_s\": %f, \"broker_us_per_msg\": %f, \"client_cores\": %f}%n",
        change[0] / change[1], change[2] / change[0] * 1e6, change[3] / change[1]);
    System.exit(0);
  }

  // Messages, and then seconds: of the clock, of the broker's processor time, and of ours.
  static double[] sample(ProcessHandle broker) {
    return new double[] {
      delivered.get(), System.nanoTime() / 1e9, cpu(broker), cpu(ProcessHandle.current())
    };
  }

  static double cpu(ProcessHandle process) {
    return process.info().totalCpuDuration().map(Duration::toNanos).orElseThrow() / 1e9;
  }

  static Session open(ActiveMQConnectionFactory factory) throws JMSException {
    Connection connection = factory.createConnection();
    connection.setExceptionListener(Load::fail);
    connection.start();
    return connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  static void produce(Session session, int number) {
    try {
      MessageProducer producer = session.createProducer(session.createQueue("load"));
      for (long sequence = 0; isSending; ++sequence) {
        BytesMessage message = session.createBytesMessage();
        message.writeInt(number);
        message.writeLong(sequence);
        message.writeBytes(FILLER);
        room.acquireUninterruptibly();
        producer.send(message);
      }
    } catch (JMSException error) {
      fail(error);
    }
  }

  static void check(Message received) {
    try {
      BytesMessage message = (BytesMessage) received;
      byte[] filler = new byte[FILLER.length];
      boolean isNext = next[message.readInt()]++ == message.readLong();
      message.readBytes(filler);
      if (!isNext || !Arrays.equals(filler, FILLER)) {
        fail(new IllegalStateException("a message is damaged, repeated or out of order"));
      }
      delivered.incrementAndGet();
      room.release();
    } catch (JMSException error) {
      fail(error);
    }
  }

  static void fail(Throwable error) {
    error.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
