// STOMP 1.2. A confirm is a receipt; queues are /queue/NAME, and fanout is /topic/NAME.
#include <fmt/core.h>

#include "generator/client.hpp"

namespace bench {
namespace {

// A frame's command, and the headers that matter here.
struct Head {
  // Returns the length of the head, or 0 if it is incomplete.
  size_t parse(Bytes bytes) {
    size_t at = 0;
    while (true) {
      size_t end = bytes.find('\n', at);
      if (end == Bytes::npos) {
        return 0;
      }
      Bytes line = bytes.substr(at, end - at);
      if (line.ends_with('\r')) {
        line.remove_suffix(1);
      }
      at = end + 1;
      if (line.empty()) {
        return at;
      }
      take(line, "", command);
      take(line, "content-length:", content_length);
      take(line, "subscription:", subscription);
      take(line, "ack:", ack);
      take(line, "receipt-id:", receipt);
      take(line, "message:", message);
    }
  }

  // The first of a repeated header counts.
  static void take(Bytes line, Bytes name, Bytes& value) {
    if (value.empty() && line.starts_with(name)) {
      value = line.substr(name.size());
    }
  }

  Bytes command;
  Bytes content_length;
  Bytes subscription;
  Bytes ack;
  Bytes receipt;
  Bytes message;
};

class StompClient final : public Client {
 public:
  using Client::Client;

  void log_in() override {
    request(
        fmt::format("CONNECT\naccept-version:1.2\nhost:/\nheart-beat:0,0\nlogin:{}\npasscode:{}",
                    options_.user, options_.password));
  }

  // Prefetch is not in the standard, so both common spellings are sent.
  void subscribe(uint64_t subscription) override {
    request(
        fmt::format("SUBSCRIBE\nid:{0}\ndestination:{1}\nack:{2}\n"
                    "prefetch-count:{3}\nactivemq.prefetchSize:{3}\nreceipt:control",
                    subscription, path(options_.destination(subscription % options_.queues)),
                    ack_mode(), options_.prefetch));
  }

  void log_out() override {
    if (unacked_ > 0) {
      acknowledge();
    }
    request("DISCONNECT\nreceipt:control");
  }

  PublishTemplate encode(const std::string& key) override {
    PublishTemplate result;
    result.bytes = fmt::format("SEND\ndestination:{}\ncontent-length:{}", path(key), options_.size);
    if (options_.persistent) {
      result.bytes += "\npersistent:true";
    }
    if (options_.confirm > 0) {
      result.bytes += "\nreceipt:";
      result.add_id();
    }
    if (options_.message_id) {
      result.bytes += "\namqp-message-id:";
      result.add_id();
    }
    result.bytes += "\n\n";
    result.add_body(ledger_.body);
    result.bytes += '\0';
    return result;
  }

  size_t parse(Bytes bytes) override {
    if (bytes[0] == '\n' || bytes[0] == '\r') {
      return 1;
    }
    Head head;
    size_t at = head.parse(bytes);
    if (at == 0) {
      return 0;
    }
    size_t end =
        head.content_length.empty() ? bytes.find('\0', at) : at + number(head.content_length);
    if (end >= bytes.size()) {
      return 0;
    }
    if (bytes[end] != '\0') {
      fail("frame does not end with NUL");
    }
    on_frame(head, bytes.substr(at, end - at));
    return end + 1;
  }

 private:
  void request(const std::string& head) { ask(head + "\n\n" + '\0'); }

  std::string path(const std::string& name) const {
    return (options_.fanout ? "/topic/" : "/queue/") + name;
  }

  const char* ack_mode() const {
    if (options_.ack_every == 0) {
      return "auto";
    }
    return options_.ack_every == 1 ? "client-individual" : "client";
  }

  void on_frame(const Head& head, Bytes body) {
    if (head.command == "MESSAGE") {
      ledger_.deliver(number(head.subscription), body);
      if (options_.ack_every > 0 && !leaving) {
        last_ack_ = head.ack;
        if (++unacked_ == options_.ack_every) {
          acknowledge();
        }
      }
    } else if (head.command == "CONNECTED" ||
               (head.command == "RECEIPT" && head.receipt == "control")) {
      --awaited;
    } else if (head.command == "RECEIPT" && role_ == Role::producer) {
      ledger_.settle(index, PublishTemplate::sequence_of(head.receipt), false, true);
    } else {
      fail(fmt::format("{} {} {}", head.command, head.message, body.substr(0, 200)));
    }
  }

  void acknowledge() {
    out.append("ACK\nid:");
    out.append(last_ack_);
    out.append(Bytes("\n\n\0", 3));
    unacked_ = 0;
  }

  std::string last_ack_;
  uint64_t unacked_ = 0;
};

}  // namespace

std::unique_ptr<Client> make_stomp_client(const Seat& seat) {
  return std::make_unique<StompClient>(seat);
}

}  // namespace bench
