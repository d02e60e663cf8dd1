#include "generator/options.hpp"

#include <unistd.h>

#include <array>
#include <ctime>
#include <sstream>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "wire/encoding.hpp"

namespace bench {
namespace {

void describe_broker(CLI::App& app, Options& options) {
  app.option_defaults()->group("Broker");
  app.add_option("--port", options.port, "Its port on 127.0.0.1")
      ->required()
      ->check(CLI::Range(1, 65535));
  app.add_option("--protocol", options.protocol)
      ->check(CLI::IsMember({"amqp", "amqp1", "mqtt", "stomp", "openwire", "nats", "relay"}));
  app.add_flag("--tls", options.tls, "Use TLS, and take any certificate");
  app.add_option("--user", options.user);
  app.add_option("--password", options.password);
  app.add_option("--pid", options.pid, "The process whose CPU time and memory are read");
}

void describe_run(CLI::App& app, Options& options, std::string& progress) {
  app.option_defaults()->group("Run");
  app.add_option("--mode", options.mode,
                 "publish fills a backlog, consume drains one, recover drains what a crash left")
      ->check(CLI::IsMember({"both", "publish", "consume", "declare", "recover"}));
  app.add_option("--idle", options.idle, "Only hold this many logged-in connections");
  app.add_option("--duration", options.duration_s,
                 "Measured seconds (5); with --count, the time limit (300)");
  app.add_option("--warmup", options.warmup_s, "Unmeasured seconds first; not used with --count");
  app.add_option("--count", options.count, "Messages in all, shared equally between producers");
  app.add_option("--rate", options.rate,
                 "Messages a second in all; latency runs from the intended send time");
  app.add_option("--patience", options.patience_s, "Seconds without progress before giving up");
  app.add_option("--linger", options.linger_s, "Seconds to wait for late duplicates");
  app.add_flag("--until-crash", options.until_crash,
               "Print a line at the first confirm, run until the broker dies, report `progress`");
  app.add_option("--progress", progress, "For --mode recover: what --until-crash reported");
}

void describe_topology(CLI::App& app, Options& options) {
  app.option_defaults()->group("Topology");
  app.add_option("--producers", options.producers, "A connection each")
      ->check(CLI::Range(1, 65535));
  app.add_option("--consumers", options.consumers, "A connection each")->check(CLI::PositiveNumber);
  app.add_option("--queues", options.queues)->check(CLI::PositiveNumber);
  app.add_option("--exchange", options.exchange)
      ->check(CLI::IsMember({"default", "direct", "topic", "fanout"}));
  app.add_option("--bindings", options.bindings,
                 "Wildcard bindings for topic, spread over the queues (one a queue)");
  app.add_option("--queue-type", options.queue_type, "x-queue-type, such as classic or quorum");
  app.add_option("--name", options.name, "Prefix of queue names (unique to the run)");
  app.add_flag("--keep", options.keep, "Leave the queues behind (implied by publish and declare)");
}

void describe_messages(CLI::App& app, Options& options, std::string& ack) {
  app.option_defaults()->group("Messages");
  app.add_option("--size", options.size, "Body bytes")->check(CLI::Range(16, 64 << 20));
  app.add_flag("--persistent", options.persistent,
               "Durable queues and messages (MQTT: kept session; NATS: JetStream file store)");
  app.add_option("--confirm", options.confirm,
                 "Unconfirmed messages allowed a producer; 0 is no confirms (MQTT: else QoS 1)")
      ->check(CLI::Range(0, 32768));
  app.add_option("--inflight", options.inflight, "Undelivered messages allowed a producer")
      ->check(CLI::PositiveNumber);
  app.add_option("--ack", ack, "auto, each, or N for one cumulative ack every N messages");
  app.add_option("--prefetch", options.prefetch, "Unacknowledged messages allowed a subscription")
      ->check(CLI::Range(1, 65535));
  app.add_flag("--reject", options.reject, "Answer with basic.nack wherever --ack would ack");
  app.add_flag("--message-id", options.message_id, "Put a unique id on each message");
  app.add_flag("--uuid", options.uuid, "Put a UUID on each message as its id, alike in every run");
  app.add_option("--uuid-header", options.uuid_header, "Put that UUID in a header of this name");
  app.add_option("--stamp", options.stamp,
                 "untimed repeats another run's bodies; fixed makes all copies of one, ids too")
      ->check(CLI::IsMember({"timed", "untimed", "fixed"}));
}

void need(bool holds, const char* why) {
  if (!holds) {
    fail(why);
  }
}

std::vector<Progress> parse_progress(const std::string& text) {
  std::vector<Progress> all;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, ',');) {
    size_t first = item.find(':');
    size_t last = item.rfind(':');
    need(first != last, "--progress takes DELIVERED:CONFIRMED:SENT for each producer");
    all.push_back({.delivered = number(item.substr(0, first)),
                   .confirmed = number(item.substr(first + 1, last - first - 1)),
                   .sent = number(item.substr(last + 1))});
  }
  return all;
}

uint64_t parse_ack(const std::string& text) {
  if (text == "auto") {
    return 0;
  }
  return text == "each" ? 1 : number(text);
}

void derive(Options& options) {
  const std::string& mode = options.mode;
  options.fanout = options.exchange == "fanout";
  options.topic = options.exchange == "topic";
  options.recovers = mode == "recover";
  options.publishes = options.idle == 0 && (mode == "both" || mode == "publish");
  options.consumes = options.idle == 0 && (mode == "both" || mode == "consume" || options.recovers);
  options.keep = options.keep || mode == "publish" || mode == "declare";
  bool has_an_end = options.count > 0 || options.until_crash || options.recovers;
  if (options.duration_s <= 0) {
    options.duration_s = has_an_end ? 300 : 5;
  }
  if (has_an_end) {
    options.warmup_s = 0;
  }
  if (options.bindings == 0) {
    options.bindings = options.queues;
  }
  if (options.name.empty()) {
    options.name = fmt::format("load{}x{}", std::time(nullptr) % 100000, getpid());
  }
}

void validate_run(const Options& options) {
  need(options.count % options.producers == 0, "--count must be a multiple of --producers");
  need(options.mode != "consume" || options.count > 0,
       "--mode consume needs the --count that was published");
  need(options.mode != "publish" || options.confirm > 0,
       "--mode publish needs --confirm, or nothing is verified");
  need(options.ack_every <= options.prefetch, "--prefetch must be at least --ack");
  need(!options.reject || options.ack_every > 0, "--reject needs --ack");
  need(!options.uuid || !options.message_id, "a message has --uuid or --message-id, not both");
  need(options.uuid_header.size() <= 255, "--uuid-header takes at most 255 bytes");
  need(options.stamp != "fixed" || options.mode == "publish",
       "--stamp fixed needs --mode publish, as copies cannot be told apart");
  need(options.bindings >= options.queues, "--bindings must be at least --queues");
  need(!options.fanout || options.consumers <= options.queues,
       "fanout takes at most one consumer a queue");
  need(options.progress.size() == (options.recovers ? options.producers : 0),
       "--progress goes with --mode recover, and has an entry for each producer");
  if (options.until_crash || options.recovers) {
    need(options.confirm > 0 && options.ack_every > 0, "a crash check needs --confirm and --ack");
    need(!options.fanout && options.consumers <= options.queues,
         "a crash check takes no fanout, and at most one consumer a queue");
  }
}

void validate_protocol(const Options& options) {
  const std::string& protocol = options.protocol;
  need(protocol.starts_with("amqp") || options.queue_type.empty(), "--queue-type is for AMQP");
  bool has_uuids = options.uuid || !options.uuid_header.empty();
  need(protocol == "amqp" || !(options.reject || has_uuids || options.stamp != "timed"),
       "--reject, --uuid, --uuid-header and --stamp are for AMQP");
  if (protocol == "mqtt" || protocol == "relay") {
    need(options.consumers == options.queues, "this protocol needs --consumers equal to --queues");
    need(protocol == "relay" || !options.message_id, "MQTT 3.1.1 has no message id");
  }
  if (protocol == "stomp" || protocol == "relay") {
    need(!options.topic, "no topic workload for this protocol");
  }
  if (protocol == "stomp") {
    need(options.ack_every <= 1 || options.consumers >= options.queues,
         "cumulative acks need a consumer for each queue");
  }
  if (protocol == "amqp1") {
    need(options.exchange == "default" && options.consumers >= options.queues &&
             options.ack_every <= 1 && options.size <= 100'000,
         "AMQP 1.0 needs the default exchange, a consumer for each queue, --ack auto or each, and "
         "at most 100,000 bytes");
  }
  if (protocol == "openwire") {
    need(options.exchange == "default" && options.ack_every == 1,
         "OpenWire needs the default exchange and --ack each");
  }
  if (protocol == "nats") {
    need(options.persistent || (options.confirm == 0 && options.ack_every == 0),
         "core NATS has no confirms or acks");
    need(!options.persistent || (options.ack_every == 1 && !options.topic),
         "JetStream needs --ack each, and has no topic workload");
  }
}

}  // namespace

std::optional<Options> Options::parse(int argc, char** argv) {
  Options options;
  std::string ack = "auto";
  std::string progress_text;
  CLI::App app("Measures a message broker on 127.0.0.1, and checks every message.", "load");
  app.footer("Prints a JSON line. Exits 0 if verified, 2 if not, and 1 on any other error.");
  // The last value wins, so that a caller can override a workload's options by appending its own.
  app.option_defaults()->always_capture_default()->take_last();
  describe_broker(app, options);
  describe_run(app, options, progress_text);
  describe_topology(app, options);
  describe_messages(app, options, ack);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return std::nullopt;
  }
  options.ack_every = parse_ack(ack);
  options.progress = parse_progress(progress_text);
  derive(options);
  validate_run(options);
  validate_protocol(options);
  return options;
}

std::string Options::queue_name(uint64_t queue) const {
  return fmt::format("{}-{}", name, queue);
}

std::string Options::destination(uint64_t queue) const {
  return fanout ? name : queue_name(queue);
}

std::vector<std::string> Options::keys(uint64_t queue) const {
  if (!topic) {
    return {destination(queue)};
  }
  std::vector<std::string> all;
  for (uint64_t binding = queue; binding < bindings; binding += queues) {
    all.push_back(fmt::format("{}.shop.{}.price.eur", name, binding));
  }
  return all;
}

std::vector<std::string> Options::patterns(uint64_t queue) const {
  if (!topic) {
    return {destination(queue)};
  }
  constexpr std::array shapes{"{}.shop.{}.*.eur", "{}.*.{}.price.*", "{}.shop.{}.#"};
  std::vector<std::string> all;
  for (uint64_t binding = queue; binding < bindings; binding += queues) {
    all.push_back(fmt::format(fmt::runtime(shapes[binding % shapes.size()]), name, binding));
  }
  return all;
}

}  // namespace bench
