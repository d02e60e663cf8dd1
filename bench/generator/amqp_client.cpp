// AMQP 0-9-1 with one channel a connection, and the same frames through the relay.
#include <utility>

#include <fmt/core.h>

#include "generator/amqp_frames.hpp"
#include "generator/client.hpp"
#include "wire/relay_hello.hpp"

namespace bench {
namespace {

using namespace amqp;

class AmqpClient : public Client {
 public:
  using Client::Client;

  void log_in() override { ask(Bytes("AMQP\0\0\x09\x01", 8)); }

  void declare(uint64_t queue) override {
    std::string name = short_string(options_.queue_name(queue));
    std::string durable = be<1>(options_.persistent ? 2 : 0);
    std::string arguments;
    if (!options_.queue_type.empty()) {
      arguments = short_string("x-queue-type") + 'S' + long_string(options_.queue_type);
    }
    if (queue == 0 && has_exchange()) {
      std::string type = short_string(options_.exchange);
      ask(method(exchange_declare, be<2>(0) + exchange() + type + durable + long_string("")));
    }
    ask(method(queue_declare, be<2>(0) + name + durable + long_string(arguments)));
    if (has_exchange()) {
      for (const std::string& pattern : options_.patterns(queue)) {
        bind(name, pattern);
      }
    }
  }

  void remove(uint64_t queue) override {
    if (queue == 0 && has_exchange()) {
      ask(method(exchange_delete, be<2>(0) + exchange() + be<1>(0)));
    }
    ask(method(queue_delete, be<2>(0) + short_string(options_.queue_name(queue)) + be<1>(0)));
  }

  void subscribe(uint64_t subscription) override {
    bool acks = options_.ack_every > 0;
    if (acks) {
      ask(method(basic_qos, be<4>(0) + be<2>(options_.prefetch) + be<1>(0)));
    }
    std::string queue = short_string(options_.queue_name(subscription % options_.queues));
    std::string tag = short_string(std::to_string(subscription));
    ask(method(basic_consume, be<2>(0) + queue + tag + be<1>(acks ? 0 : 2) + long_string("")));
  }

  void heartbeat() override { out.append(frame(heartbeat_frame, 0, "")); }

  void log_out() override {
    if (unacked_ > 0) {
      acknowledge();
    }
    ask(closing(channel_close));
  }

  PublishTemplate encode(const std::string& key) override {
    return content(method(basic_publish, be<2>(0) + exchange() + short_string(key) + be<1>(0)));
  }

  size_t parse(Bytes bytes) override {
    if (bytes.size() < frame_overhead) {
      return 0;
    }
    size_t length = load_be<4>(bytes, 3);
    if (length > frame_max_) {
      fail("frame too large, or not AMQP 0-9-1");
    }
    if (bytes.size() < length + frame_overhead) {
      return 0;
    }
    if (bytes[frame_head_size + length] != frame_end) {
      fail("bad frame end");
    }
    Bytes payload = bytes.substr(frame_head_size, length);
    switch (bytes[0]) {
      case method_frame:
        on_method(payload);
        break;
      case header_frame:
        body_size_ = load_be<8>(payload, 4);
        if (body_size_ == 0) {
          on_body("");
        }
        break;
      case body_frame:
        on_body(payload);
        break;
      case heartbeat_frame:
        break;
      default:
        fail("unknown frame type");
    }
    return length + frame_overhead;
  }

 protected:
  PublishTemplate content(const std::string& method_bytes) const {
    PublishTemplate result;
    result.bytes = method_bytes;
    add_content_header(result);
    if (options_.stamp != "timed") {
      result.stamp_mask = {.id = options_.stamp == "fixed" ? 0 : UINT64_MAX, .sent_ns = 0};
    }
    result.stamp_at = result.bytes.size() + frame_head_size;
    size_t part_size = frame_max_ - frame_overhead;
    for (size_t at = 0; at < options_.size; at += part_size) {
      result.bytes += frame(body_frame, 1, ledger_.body.substr(at, part_size));
    }
    return result;
  }

  virtual uint64_t subscription_of(Bytes consumer_tag) const { return number(consumer_tag); }

 private:
  static std::string closing(uint64_t id) {
    return method(id, be<2>(200) + short_string("") + be<4>(0));
  }

  void add_content_header(PublishTemplate& publish) const {
    constexpr uint64_t has_headers = 0x2000;
    constexpr uint64_t has_delivery_mode = 0x1000;
    constexpr uint64_t has_message_id = 0x80;
    bool with_header = !options_.uuid_header.empty();
    bool with_id = options_.message_id || options_.uuid;
    std::string header =
        be<2>(60) + be<2>(0) + be<8>(options_.size) +
        be<2>((with_header ? has_headers : 0) | has_delivery_mode | (with_id ? has_message_id : 0));
    auto end = [&] { return publish.bytes.size() + frame_head_size + header.size(); };
    if (with_header) {
      std::string value = long_string(std::string(uuid_size, '0'));
      header += long_string(short_string(options_.uuid_header) + 'S' + value);
      publish.uuids_at.push_back(end() - uuid_size);
    }
    header += be<1>(options_.persistent ? 2 : 1);
    if (with_id) {
      size_t size = options_.uuid ? uuid_size : PublishTemplate::id_digits;
      header += short_string(std::string(size, '0'));
      (options_.uuid ? publish.uuids_at : publish.ids_at).push_back(end() - size);
    }
    publish.bytes += frame(header_frame, 1, header);
  }

  bool has_exchange() const { return options_.exchange != "default"; }
  std::string exchange() const { return short_string(has_exchange() ? options_.name : ""); }

  void bind(const std::string& queue, const std::string& pattern) {
    std::string key = short_string(pattern);
    ask(method(queue_bind, be<2>(0) + queue + exchange() + key + be<1>(0) + long_string("")));
  }

  void on_method(Bytes payload) {
    uint64_t id = load_be<4>(payload, 0);
    Bytes arguments = payload.substr(4);
    if (id == basic_deliver) {
      size_t length = load_be<1>(arguments, 0);
      tag_ = load_be<8>(arguments, 1 + length);
      subscription_ = subscription_of(arguments.substr(1, length));
    } else if (id == basic_ack || id == basic_nack) {
      if (role_ != Role::producer) {
        fail("confirm on a channel that published nothing");
      }
      bool multiple = (load_be<1>(arguments, 8) & 1) != 0;
      ledger_.settle(index, load_be<8>(arguments, 0) - 1, multiple, id == basic_ack);
    } else {
      on_control(id, arguments);
    }
  }

  // Kept out of line, so that its strings cost `parse` nothing.
  [[gnu::noinline]] void on_control(uint64_t id, Bytes arguments) {
    switch (id) {
      case connection_start:
        authenticate();
        break;
      case connection_tune:
        tune(load_be<4>(arguments, 2));
        break;
      case reply_to(connection_open):
        out.append(method(channel_open, short_string("")));
        break;
      case reply_to(channel_open):
        if (role_ == Role::producer && options_.confirm > 0) {
          ask(method(confirm_select, be<1>(0)));
        }
        --awaited;
        break;
      case channel_flow:
        pause((load_be<1>(arguments, 0) & 1) == 0);
        out.append(method(reply_to(channel_flow), be<1>(paused ? 0 : 1)));
        break;
      case connection_blocked:
      case connection_unblocked:
        pause(id == connection_blocked);
        break;
      case reply_to(channel_close):
        out.append(closing(connection_close));
        break;
      case reply_to(queue_declare):
        ledger_.queued += load_be<4>(arguments, 1 + load_be<1>(arguments, 0));
        --awaited;
        break;
      case reply_to(queue_delete):
        ledger_.left += load_be<4>(arguments, 0);
        --awaited;
        break;
      case reply_to(exchange_declare):
      case reply_to(exchange_delete):
      case reply_to(queue_bind):
      case reply_to(basic_qos):
      case reply_to(basic_consume):
      case reply_to(confirm_select):
      case reply_to(connection_close):
        --awaited;
        break;
      case connection_close:
      case channel_close:
        fail(fmt::format("broker closed: {}", arguments.substr(3, load_be<1>(arguments, 2))));
      default:
        fail(fmt::format("unexpected method {}.{}", id >> 16, id & 0xffff));
    }
  }

  void authenticate() {
    std::string capabilities;
    for (const char* name :
         {"connection.blocked", "authentication_failure_close", "consumer_cancel_notify"}) {
      capabilities += short_string(name) + "t\x01";
    }
    std::string properties = short_string("capabilities") + 'F' + long_string(capabilities);
    std::string response = '\0' + options_.user + '\0' + options_.password;
    out.append(method(reply_to(connection_start), long_string(properties) + short_string("PLAIN") +
                                                      long_string(response) +
                                                      short_string("en_US")));
  }

  void tune(size_t offered_frame_max) {
    if (offered_frame_max > 0) {
      frame_max_ = std::clamp<size_t>(offered_frame_max, 4096, frame_max_);
    }
    out.append(method(reply_to(connection_tune), be<2>(1) + be<4>(frame_max_) + be<2>(60)));
    out.append(method(connection_open, short_string("/") + short_string("") + be<1>(0)));
  }

  void pause(bool on) {
    paused = on;
    if (on) {
      ++ledger_.blocked;
    }
  }

  void on_body(Bytes part) {
    if (arrival_.size == 0 && part.size() >= body_size_) {
      ledger_.deliver(subscription_, part);
    } else {
      ledger_.add_part(arrival_, part);
      if (arrival_.size < body_size_) {
        return;
      }
      ledger_.deliver(subscription_, std::exchange(arrival_, {}));
    }
    if (options_.ack_every > 0 && !leaving) {
      ++unacked_;
      if (unacked_ == options_.ack_every) {
        acknowledge();
      }
    }
  }

  void acknowledge() {
    store_be<8>(out.append(ack_) + frame_head_size + 4, tag_);
    unacked_ = 0;
  }

  const std::string ack_ = method(options_.reject ? basic_nack : basic_ack,
                                  be<8>(0) + be<1>(options_.ack_every > 1 ? 1 : 0));
  size_t frame_max_ = 131072;
  uint64_t subscription_ = 0;
  uint64_t tag_ = 0;
  uint64_t body_size_ = 0;
  uint64_t unacked_ = 0;
  Ledger::Arrival arrival_;
};

// Producers write ready-made deliveries, so a relay that only copies bytes can stand in for a
// broker while the generator does all the work it does for AMQP.
class RelayClient final : public AmqpClient {
 public:
  using AmqpClient::AmqpClient;

  void log_in() override {
    RelayHello hello{
        .is_consumer = role_ == Role::consumer ? 1U : 0U,
        .route = options_.fanout ? 0 : static_cast<uint32_t>(index % options_.queues),
        .record_size = static_cast<uint32_t>(encode("").bytes.size()),
        .confirm = options_.confirm > 0 ? 1U : 0U,
        .durable = options_.persistent ? 1U : 0U,
    };
    ask(Bytes(reinterpret_cast<const char*>(&hello), sizeof hello));
  }

  void declare(uint64_t /*queue*/) override {}
  void remove(uint64_t /*queue*/) override {}
  void subscribe(uint64_t /*subscription*/) override {}
  void heartbeat() override {}
  void log_out() override {}

  PublishTemplate encode(const std::string& /*key*/) override {
    std::string route = short_string("") + short_string(options_.queue_name(0));
    return content(method(basic_deliver, short_string("0") + be<8>(1) + be<1>(0) + route));
  }

  size_t parse(Bytes bytes) override {
    if (awaited == 0) {
      return AmqpClient::parse(bytes);
    }
    --awaited;
    return 1;
  }

 private:
  uint64_t subscription_of(Bytes /*consumer_tag*/) const override { return index; }
};

}  // namespace

std::unique_ptr<Client> make_amqp_client(const Seat& seat) {
  return std::make_unique<AmqpClient>(seat);
}

std::unique_ptr<Client> make_relay_client(const Seat& seat) {
  return std::make_unique<RelayClient>(seat);
}

}  // namespace bench
