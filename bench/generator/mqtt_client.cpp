// MQTT 3.1.1. QoS is 1 both ways with --confirm, and 0 without.
#include <fmt/core.h>

#include "generator/client.hpp"

namespace bench {
namespace {

enum class Packet : uint8_t {
  connect = 1,
  connack = 2,
  publish = 3,
  puback = 4,
  subscribe = 8,
  suback = 9,
  pingreq = 12,
  pingresp = 13,
  disconnect = 14,
};

constexpr uint64_t packet_ids = 65535;

std::string text(const std::string& value) {
  return be<2>(value.size()) + value;
}

std::string topic(std::string key) {
  std::ranges::replace(key, '.', '/');
  std::ranges::replace(key, '*', '+');
  return text(key);
}

std::string packet(Packet type, uint64_t flags, const std::string& payload) {
  std::string head = be<1>(static_cast<uint64_t>(type) << 4 | flags);
  size_t rest = payload.size();
  for (; rest > 127; rest >>= 7) {
    head += be<1>(rest | 128);
  }
  return head + be<1>(rest) + payload;
}

class MqttClient final : public Client {
 public:
  using Client::Client;

  // Admin n takes consumer n's client id with a clean session, which discards what it kept.
  void log_in() override {
    constexpr uint64_t user_and_password = 0xc0;
    constexpr uint64_t clean_session = 2;
    bool kept = role_ == Role::consumer && options_.persistent;
    std::string flags = be<1>(user_and_password | (kept ? 0 : clean_session));
    char kind = role_ == Role::producer ? 'p' : 'c';
    std::string id = text(fmt::format("{}{}{}", options_.name, kind, index));
    std::string login = text(options_.user) + text(options_.password);
    ask(packet(Packet::connect, 0, text("MQTT") + be<1>(4) + flags + be<2>(60) + id + login));
  }

  void subscribe(uint64_t subscription) override {
    uint64_t count = 0;
    for (const std::string& pattern : options_.patterns(subscription)) {
      uint64_t packet_id = count++ % packet_ids + 1;
      ask(packet(Packet::subscribe, 2, be<2>(packet_id) + topic(pattern) + be<1>(qos())));
    }
  }

  void heartbeat() override { out.append(packet(Packet::pingreq, 0, "")); }
  void log_out() override { out.append(packet(Packet::disconnect, 0, "")); }

  PublishTemplate encode(const std::string& key) override {
    std::string packet_id = qos() > 0 ? be<2>(0) : "";
    PublishTemplate result;
    result.bytes = packet(Packet::publish, qos() << 1, topic(key) + packet_id + ledger_.body);
    result.stamp_at = result.bytes.size() - options_.size;
    if (qos() > 0) {
      result.packet_id_at = result.stamp_at - 2;
    }
    return result;
  }

  size_t parse(Bytes bytes) override {
    size_t length = 0;
    size_t head = 1;
    for (bool more = true; more; ++head) {
      if (head > 4) {
        fail("bad remaining length");
      }
      if (head >= bytes.size()) {
        return 0;
      }
      length |= static_cast<size_t>(bytes[head] & 127) << 7 * (head - 1);
      more = (bytes[head] & 128) != 0;
    }
    if (bytes.size() < head + length) {
      return 0;
    }
    on_packet(static_cast<uint8_t>(bytes[0]), bytes.substr(head, length));
    return head + length;
  }

 private:
  uint64_t qos() const { return options_.confirm > 0 ? 1 : 0; }

  void on_packet(uint64_t first_byte, Bytes payload) {
    switch (static_cast<Packet>(first_byte >> 4)) {
      case Packet::publish:
        on_publish(first_byte >> 1 & 3, payload);
        break;
      case Packet::puback:
        on_puback(load_be<2>(payload, 0));
        break;
      case Packet::connack:
        if (uint64_t code = load_be<1>(payload, 1); code != 0) {
          fail(fmt::format("connection refused, code {}", code));
        }
        --awaited;
        break;
      case Packet::suback:
        if (load_be<1>(payload, 2) != qos()) {
          fail("subscription refused or downgraded");
        }
        --awaited;
        break;
      case Packet::pingresp:
        break;
      default:
        fail("unexpected MQTT packet");
    }
  }

  void on_publish(uint64_t delivered_qos, Bytes payload) {
    if (delivered_qos != qos()) {
      fail("delivered with a different QoS");
    }
    size_t at = 2 + load_be<2>(payload, 0);
    if (qos() > 0) {
      store_be<2>(out.append(Bytes("\x40\x02\0\0", 4)) + 2, load_be<2>(payload, at));
      at += 2;
    }
    ledger_.deliver(index, payload.substr(at));
  }

  // Packet ids wrap, so this one means the first unsettled sequence that had it.
  void on_puback(uint64_t packet_id) {
    if (role_ != Role::producer) {
      fail("PUBACK to a client that published nothing");
    }
    uint64_t oldest = ledger_.producers[index].settled;
    uint64_t ahead = (packet_id + packet_ids - 1 - oldest % packet_ids) % packet_ids;
    ledger_.settle(index, oldest + ahead, false, true);
  }
};

}  // namespace

std::unique_ptr<Client> make_mqtt_client(const Seat& seat) {
  return std::make_unique<MqttClient>(seat);
}

}  // namespace bench
