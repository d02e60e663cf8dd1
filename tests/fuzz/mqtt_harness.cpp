#include "fuzz/mqtt_harness.hpp"

#include "engine/virtual_host.hpp"
#include "protocols/mqtt/decoder.hpp"
#include "protocols/mqtt/server.hpp"

namespace waybill::fuzz {
namespace {

using namespace std::string_view_literals;
using mqtt::Type;
using mqtt::Version;

enum class Step : uint8_t {
  raw,     // bytes as they are
  packet,  // any type and body, behind a right length
  subscribe,
  subscribe_too,
  unsubscribe,
  publish,
  publish_too,
  publish_again,
  answer,  // what it was last sent
  answer_too,
  receipt,
  disconnect,
  reconnect,
  other_client,
  wait,
  mishap,
};

constexpr std::array topics{"a"sv, "a/b"sv, "a/b.c"sv, "$d/b"sv};
constexpr std::array filters{"#"sv,    "a"sv,   "a/+"sv,          "+/b/#"sv,
                             "$d/#"sv, "a/*"sv, "$share/g/a/#"sv, "$share/h/+"sv};
constexpr std::array message_properties{""sv,
                                        "\2\0\0\0\1"sv,
                                        "\x23\0\1"sv,
                                        "\x26\0\1k\0\1v\1\1\x08\0\1r\x09\0\1\xff"sv,
                                        "\x26\0\7x-delay\0\00210"sv,
                                        "\x26\0\x0c_AMQ_DUPL_ID\0\1d"sv};
// A session expiry, and then a receive maximum or a maximum packet size.
constexpr std::array connect_properties{""sv, "\x11\0\0\0\5"sv, "\x11\xff\xff\xff\xff\x21\0\1"sv,
                                        "\x11\0\0\1\0\x27\0\0\0\x20"sv};

std::string string_of(Bytes text) {
  Buffer out;
  mqtt::append_string(out, text);
  return std::string(out.view());
}

struct Peer {
  std::string properties(Bytes list) const {
    return version == Version::v5 ? std::string(1, static_cast<char>(list.size())).append(list)
                                  : "";
  }

  std::unique_ptr<net::FakeStream> stream;
  Version version = Version::v5;
  std::vector<std::pair<Type, uint16_t>> unsent_answers;
};

class Play {
 public:
  Play(fakes::FakeMachine& machine, Bytes script, const Staging& staging)
      : machine_(machine), script_(script), staging_(staging) {}

  Result<MqttTally> run() {
    WAYBILL_TRY(restart());
    while (!script_.at_end()) {
      WAYBILL_TRY(take_step());
      for (Peer& peer : peers_) {
        WAYBILL_TRY(read(peer));
      }
    }
    WAYBILL_TRY(restart());
    return tally_;
  }

 private:
  uint8_t next() { return script_.read<uint8_t>(); }
  Bytes pick(const auto& choices) { return choices.at(next() % choices.size()); }
  Peer& peer() { return peers_.at(current_); }

  Result<> restart() {
    peers_ = {};
    server_.reset();
    WAYBILL_TRY(machine_.start());
    machine_.engine().logins().add_temporary("guest", "guest");
    server_.emplace(machine_.engine(), mqtt::Settings{.max_subscriptions = 6, .max_retained = 3});
    server_->start();
    return {};
  }

  void send_bytes(Bytes bytes) {
    const size_t longest_piece = size_t{1} << staging_.splitting % 16;
    while (!bytes.empty()) {
      const Bytes piece = bytes.substr(0, machine_.chance.between(1, longest_piece));
      bytes.remove_prefix(piece.size());
      peer().stream->arrive(piece);
    }
    settle(machine_, *peer().stream);
  }

  void send(Type type, Bytes body, unsigned flags = 0) {
    Buffer out;
    mqtt::write_packet(out, type, body, flags);
    send_bytes(out.view());
  }

  void send_receipt(Type type, uint16_t id, bool refuses) {
    Buffer out;
    mqtt::write_receipt(out, peer().version, type, id,
                        refuses ? mqtt::Code::failure : mqtt::Code::success);
    send_bytes(out.view());
  }

  void connect() {
    peer() = {std::make_unique<net::FakeStream>(
        [&](net::Stream& accepted) { return server_->accept(accepted); })};
    if (!staging_.logs_in) {
      return;
    }
    const uint8_t choice = next();
    const bool has_will = (choice & 1) != 0;
    const unsigned flags = ((choice & 6) == 0 ? 2 : 0) | (has_will ? 4 | (choice & 0x28) : 0);
    peer().version = (choice & 0x10) != 0 ? Version::v3_1_1 : Version::v5;
    std::string body = string_of("MQTT");
    body += {static_cast<char>(peer().version), static_cast<char>(flags), 0, 20};
    body += peer().properties(pick(connect_properties));
    body += string_of(choice >= 0xc0 ? "0" : std::to_string(current_));
    if (has_will) {
      body += peer().properties((choice & 0x40) != 0 ? "\x18\0\0\0\2"sv : ""sv);
      body += string_of(pick(topics)) + string_of("gone");
    }
    send(Type::connect, body);
  }

  void publish() {
    const uint8_t choice = next();
    const unsigned qos = choice % 3;
    std::string body = string_of(pick(topics));
    body += qos > 0 ? std::string{0, static_cast<char>(1 + next() % 3)} : "";
    body += peer().properties(pick(message_properties));
    send(Type::publish, body.append(size_t{choice} / 32 * 100 % 700, 'x'),
         qos << 1 | (choice >> 2 & 1));
  }

  void subscribe(Type type) {
    const uint8_t choice = next();
    const Bytes filter = pick(filters);
    const unsigned allowed = peer().version != Version::v5 ? 0
                             : filter.starts_with("$s")    ? 0x18
                                                           : 0x1c;
    const bool has_id = type == Type::subscribe && choice >= 0x80;
    std::string body = std::string{0, 1} + peer().properties(has_id ? "\x0b\7" : "");
    body += string_of(filter);
    body.append(type == Type::subscribe ? 1 : 0,
                static_cast<char>(choice % 3 | (choice & allowed)));
    send(type, body, 2);
  }

  // What an operator, or the machine, may do to a session.
  Result<> mishap() {
    const uint8_t choice = next();
    const auto queues = sorted_values(machine_.host().queues());
    if (choice % 3 == 0) {
      return restart();
    }
    if (!queues.empty() && choice % 3 == 1) {
      machine_.host().remove(*queues[choice % queues.size()], {});
    } else if (!queues.empty()) {
      queues[choice % queues.size()]->purge({});
    }
    return {};
  }

  Result<> take_step() {
    const auto step = static_cast<Step>(next() % 16);
    if (step == Step::reconnect || !peer().stream) {
      connect();
    }
    if (step == Step::raw) {
      send_bytes(script_.bytes(next() % 32));
    } else if (step == Step::packet) {
      const uint8_t first = next();
      send(static_cast<Type>(first >> 4), script_.bytes(next() % 64), first & 15);
    } else if (step <= Step::unsubscribe) {
      subscribe(step == Step::unsubscribe ? Type::unsubscribe : Type::subscribe);
    } else if (step <= Step::publish_again) {
      publish();
    } else if (step <= Step::answer_too) {
      for (const auto& [type, id] : std::exchange(peer().unsent_answers, {})) {
        send_receipt(type, id, next() >= 0xe0);
      }
    } else if (step == Step::receipt) {
      const uint8_t choice = next();
      send_receipt(static_cast<Type>(4 + choice % 4), 1 + choice / 64, false);
    } else if (step == Step::disconnect) {
      send(next() % 2 == 0 ? Type::disconnect : Type::pingreq, {});
    } else if (step == Step::other_client) {
      current_ = (current_ + 1) % peers_.size();
    } else if (step == Step::wait) {
      machine_.turn(Duration(1 << next() % 16));
    } else if (step == Step::mishap) {
      return mishap();
    }
    return {};
  }

  Result<> read(Peer& peer) {
    if (!peer.stream) {
      return {};
    }
    settle(machine_, *peer.stream);
    const std::string output = peer.stream->is_open() ? peer.stream->take_output()
                                                      : std::exchange(peer.stream, {})->hang_up();
    for (Bytes rest = output; !rest.empty();) {
      const mqtt::Packet packet = mqtt::next_packet(rest);
      if (packet.size == 0 || packet.size > rest.size()) {
        return fail(Errc::bad_frame, "the last {} bytes of output are no packet", rest.size());
      }
      rest.remove_prefix(packet.size);
      ++tally_.at(std::to_underlying(packet.type()));
      WAYBILL_TRY(check(peer, packet));
    }
    return {};
  }

  Result<> check(Peer& peer, const mqtt::Packet& packet) const {
    mqtt::FieldReader fields(packet.body);
    if (packet.type() == Type::pubrec || packet.type() == Type::pubrel) {
      peer.unsent_answers.emplace_back(packet.type() == Type::pubrec ? Type::pubrel : Type::pubcomp,
                                       fields.big<uint16_t>());
    } else if (packet.type() == Type::publish) {
      const bool has_topic = mqtt::is_topic_name(fields.binary());
      const unsigned qos = packet.flags() >> 1 & 3;
      const auto id = qos > 0 ? fields.big<uint16_t>() : 0;
      // A client may get many subscription ids, which no packet of its own can have.
      mqtt::FieldReader list(
          peer.version == Version::v5 && staging_.logs_in ? fields.bytes(fields.number()) : "");
      while (!list.at_end()) {
        list.property();
      }
      if (!has_topic || qos == 3 || (qos > 0 && id == 0) || !fields.ok() || !list.ok()) {
        return fail(Errc::bad_frame, "the broker sent a malformed PUBLISH");
      }
      if (qos > 0) {
        peer.unsent_answers.emplace_back(qos == 1 ? Type::puback : Type::pubrec, id);
      }
    }
    return {};
  }

  fakes::FakeMachine& machine_;
  ByteReader script_;
  const Staging staging_;
  std::optional<mqtt::Server> server_;
  std::array<Peer, 2> peers_;
  size_t current_ = 0;
  MqttTally tally_{};
};

}  // namespace

Result<MqttTally> converse_in_mqtt(Bytes script, const Staging& staging) {
  Stage stage(staging);
  return Play(stage.machine, script, staging).run();
}

}  // namespace waybill::fuzz
