// NATS, for comparison only. With --persistent a queue is a JetStream work-queue stream on file
// with one durable push consumer; fanout is one stream with a consumer for each queue.
#include <array>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "generator/client.hpp"

namespace bench {
namespace {

using nlohmann::json;

// MSG subject id [reply] length, or HMSG with a header length before the last.
struct MessageLine {
  explicit MessageLine(Bytes line) {
    size_t at = 0;
    while (at < line.size() && count < words.size()) {
      size_t end = std::min(line.find(' ', at), line.size());
      if (end > at) {
        words[count++] = line.substr(at, end - at);
      }
      at = end + 1;
    }
    if (count < 4) {
      fail("bad MSG line");
    }
  }

  Bytes subject() const { return words[1]; }
  uint64_t id() const { return number(words[2]); }
  Bytes reply() const { return words[3]; }
  size_t header_length() const { return words[0] == "HMSG" ? number(words[count - 2]) : 0; }
  size_t length() const { return number(words[count - 1]); }

  std::array<Bytes, 6> words;
  size_t count = 0;
};

bool succeeded(Bytes reply) {
  return !reply.empty() && !reply.contains("\"error\"");
}

class NatsClient final : public Client {
 public:
  using Client::Client;

  void log_in() override {
    json login{{"verbose", false},
               {"headers", true},
               {"user", options_.user},
               {"pass", options_.password}};
    out.append(fmt::format("CONNECT {}\r\n", login.dump()));
    if (options_.persistent && (role_ == Role::admin || role_ == Role::producer)) {
      out.append(fmt::format("SUB {}* 0\r\n", inbox()));
    }
    ask("PING\r\n");
  }

  void declare(uint64_t queue) override {
    if (!options_.persistent) {
      return;
    }
    std::string stream = options_.destination(queue);
    if (has_own_stream(queue)) {
      json config{{"name", stream},
                  {"storage", "file"},
                  {"retention", options_.fanout ? "interest" : "workqueue"}};
      request("STREAM.CREATE." + stream, config.dump());
    }
    std::string consumer = options_.queue_name(queue);
    json config{{"durable_name", consumer},
                {"deliver_subject", "to." + consumer},
                {"ack_policy", "explicit"},
                {"max_ack_pending", options_.prefetch}};
    if (is_shared()) {
      config["deliver_group"] = "all";
    }
    request(fmt::format("CONSUMER.DURABLE.CREATE.{}.{}", stream, consumer),
            json{{"stream_name", stream}, {"config", config}}.dump());
  }

  void remove(uint64_t queue) override {
    if (options_.persistent && has_own_stream(queue)) {
      request("STREAM.DELETE." + options_.destination(queue), "");
    }
  }

  void subscribe(uint64_t subscription) override {
    uint64_t queue = subscription % options_.queues;
    std::vector<std::string> subjects = options_.persistent
                                            ? std::vector{"to." + options_.queue_name(queue)}
                                            : options_.patterns(queue);
    uint64_t id = subscription;
    for (std::string& subject : subjects) {
      std::ranges::replace(subject, '#', '>');
      out.append(fmt::format("SUB {}{} {}\r\n", subject, is_shared() ? " all" : "", id));
      id += options_.subscriptions();
    }
    ask("PING\r\n");
  }

  void log_out() override { ask("PING\r\n"); }

  PublishTemplate encode(const std::string& key) override {
    PublishTemplate result;
    result.bytes = fmt::format("{} {} ", options_.message_id ? "HPUB" : "PUB", key);
    if (options_.confirm > 0) {
      result.bytes += inbox();
      result.add_id();
      result.bytes += ' ';
    }
    if (options_.message_id) {
      constexpr Bytes head = "NATS/1.0\r\nNats-Msg-Id: ";
      size_t length = head.size() + PublishTemplate::id_digits + 4;
      result.bytes += fmt::format("{} {}\r\n{}", length, length + options_.size, head);
      result.add_id();
      result.bytes += "\r\n\r\n";
    } else {
      result.bytes += fmt::format("{}\r\n", options_.size);
    }
    result.add_body(ledger_.body);
    result.bytes += "\r\n";
    return result;
  }

  size_t parse(Bytes bytes) override {
    size_t head = bytes.find('\n') + 1;
    if (head == 0) {
      return 0;
    }
    Bytes line = bytes.substr(0, head - 2);
    if (!line.starts_with("MSG ") && !line.starts_with("HMSG ")) {
      on_control(line);
      return head;
    }
    MessageLine message(line);
    size_t length = message.length();
    if (bytes.size() < head + length + 2) {
      return 0;
    }
    on_message(message, bytes.substr(head, length).substr(message.header_length()));
    return head + length + 2;
  }

 private:
  bool is_shared() const { return options_.consumers > options_.queues; }
  bool has_own_stream(uint64_t queue) const { return queue == 0 || !options_.fanout; }

  std::string inbox() const {
    return fmt::format("_{}{}{}.", options_.name, role_ == Role::admin ? 'a' : 'p', index);
  }

  void request(const std::string& api, const std::string& body) {
    ask(fmt::format("PUB $JS.API.{} {}r {}\r\n{}\r\n", api, inbox(), body.size(), body));
  }

  void on_control(Bytes line) {
    if (line == "PING") {
      out.append("PONG\r\n");
    } else if (line == "PONG") {
      --awaited;
    } else if (!line.starts_with("INFO ")) {
      fail(std::string(line));
    }
  }

  void on_message(const MessageLine& message, Bytes body) {
    if (role_ == Role::consumer) {
      ledger_.deliver(message.id() % options_.subscriptions(), body);
      if (options_.ack_every > 0) {
        out.append("PUB ");
        out.append(message.reply());
        out.append(" 0\r\n\r\n");
      }
    } else if (role_ == Role::producer) {
      Bytes id = message.subject().substr(message.subject().rfind('.') + 1);
      ledger_.settle(index, PublishTemplate::sequence_of(id), false, succeeded(body));
    } else if (succeeded(body)) {
      --awaited;
    } else {
      fail(std::string(body));
    }
  }
};

}  // namespace

std::unique_ptr<Client> make_nats_client(const Seat& seat) {
  return std::make_unique<NatsClient>(seat);
}

}  // namespace bench
