// AMQP 1.0 with one session and one link a connection, and one frame a message. The protocol cannot
// declare or delete a queue, so 0-9-1 does that on the same port.
#include <array>

#include <fmt/core.h>

#include "generator/client.hpp"

namespace bench {
namespace amqp1 {
namespace {

enum Code : uint8_t {
  open = 0x10,
  begin,
  attach_code,
  flow,
  transfer,
  disposition,
  detach,
  end,
  close_code = 0x18,
  accepted = 0x24,
  source = 0x28,
  target,
  sasl_mechanisms = 0x40,
  sasl_init,
  sasl_outcome = 0x44,
  header = 0x70,
  properties = 0x73,
  data = 0x75,
};

constexpr uint64_t widest_window = INT32_MAX;
constexpr const char* null_value = "\x40";

std::string flag(bool value) {
  return value ? "\x41" : "\x42";
}

std::string uint32(uint64_t value) {
  return '\x70' + be<4>(value);
}

std::string sized(char code, Bytes bytes) {
  return code + be<1>(bytes.size()) + std::string(bytes);
}

std::string described(Code code, std::initializer_list<std::string> fields) {
  std::string list = be<1>(fields.size());
  for (const std::string& field : fields) {
    list += field;
  }
  return be<2>(0x53) + be<1>(code) + '\xd0' + be<4>(list.size() + 3) + be<3>(0) + list;
}

std::string framed(const std::string& body, bool is_sasl = false) {
  return be<4>(body.size() + 8) + be<1>(2) + be<1>(is_sasl ? 1 : 0) + be<2>(0) + body;
}

struct Item {
  // Takes the first value off the bytes.
  static Item take(Bytes& bytes) {
    Item item;
    if (load_be<1>(bytes, 0) == 0) {
      bytes.remove_prefix(1);
      item.descriptor = take(bytes).number();
    }
    item.code = load_be<1>(bytes, 0);
    size_t at = 1;
    size_t size = size_t{1} << ((item.code >> 4) - 4) >> 1;
    if (item.code >= 0xa0) {
      at = (item.code & 0x10) != 0 ? 5 : 2;
      size = at == 5 ? load_be<4>(bytes, 1) : load_be<1>(bytes, 1);
    }
    if (at + size > bytes.size()) {
      fail("truncated value");
    }
    item.bytes = bytes.substr(at, size);
    bytes.remove_prefix(at + size);
    return item;
  }

  bool is_null() const { return code == 0x40; }
  uint64_t number() const {
    uint64_t value = code == 0x41 ? 1 : 0;
    for (char byte : bytes) {
      value = value << 8 | static_cast<uint8_t>(byte);
    }
    return value;
  }

  template <size_t Count>
  std::array<Item, Count> fields() const {
    std::array<Item, Count> all;
    Bytes rest = bytes.substr(code == 0xd0 ? 4 : std::min<size_t>(1, bytes.size()));
    for (size_t at = 0; at < Count && !rest.empty(); ++at) {
      all[at] = take(rest);
    }
    return all;
  }

  uint64_t descriptor = 0;
  uint64_t code = 0x40;
  Bytes bytes;
};

class Amqp1Client final : public Client {
 public:
  using Client::Client;

  void log_in() override {
    const std::string response = '\0' + options_.user + '\0' + options_.password;
    ask(Bytes("AMQP\3\1\0\0", 8));
    out.append(
        framed(described(sasl_init, {sized('\xa3', "PLAIN"), sized('\xa0', response)}), true));
  }

  void subscribe(uint64_t subscription) override {
    subscription_ = subscription;
    ask_to_attach(true, subscription % options_.queues, options_.ack_every == 0);
  }

  void heartbeat() override { out.append(framed("")); }
  void log_out() override { ask(framed(described(close_code, {}))); }

  PublishTemplate encode(const std::string& /*key*/) override {
    PublishTemplate result;
    result.bytes = framed(described(transfer, {"\x43", uint32(0), sized('\xa0', be<4>(0)), "\x43",
                                               flag(options_.confirm == 0)}));
    constexpr size_t id_at = 8 + 12 + 2;
    result.sequences_at = {id_at, id_at + 6};
    result.bytes += described(header, {flag(options_.persistent)});
    if (options_.message_id) {
      result.bytes +=
          described(properties, {sized('\xa1', std::string(PublishTemplate::id_digits, '0'))});
      result.ids_at.push_back(result.bytes.size() - PublishTemplate::id_digits);
    }
    result.bytes += be<2>(0x53) + be<1>(data) + '\xb0' + be<4>(options_.size);
    result.add_body(ledger_.body);
    store_be<4>(result.bytes.data(), result.bytes.size());
    return result;
  }

  size_t parse(Bytes bytes) override {
    if (bytes.size() < 8) {
      return 0;
    }
    if (bytes.starts_with("AMQP")) {
      return 8;
    }
    size_t size = load_be<4>(bytes, 0);
    if (bytes.size() < size) {
      return 0;
    }
    if (Bytes body = bytes.substr(0, size).substr(4 * load_be<1>(bytes, 4)); !body.empty()) {
      Item performative = Item::take(body);
      if (performative.descriptor == transfer) {
        on_transfer(performative, body);
      } else {
        on_control(performative);
      }
    }
    return size;
  }

 private:
  void ask_to_attach(bool receives, uint64_t queue, bool is_presettled) {
    std::string address = sized('\xa1', "/queues/" + options_.queue_name(queue));
    ask(framed(described(
        attach_code,
        {sized('\xa1', "load"), uint32(0), flag(receives), '\x50' + be<1>(is_presettled ? 1 : 0),
         '\x50' + be<1>(0), described(source, {receives ? address : null_value}),
         described(target, {receives ? null_value : address}), null_value, null_value,
         receives ? null_value : uint32(0)})));
  }

  void grant() {
    granted_at_ = received_;
    out.append(framed(
        described(flow, {uint32(first_incoming_id_ + received_), uint32(widest_window), uint32(0),
                         uint32(widest_window), uint32(0),
                         uint32(first_delivery_count_ + received_), uint32(options_.prefetch)})));
  }

  void on_transfer(const Item& performative, Bytes sections) {
    auto [handle, id, tag, format, settled, more] = performative.fields<6>();
    if (more.number() != 0) {
      fail("a message came in several frames");
    }
    Item section = Item::take(sections);
    while (section.descriptor != data) {
      section = Item::take(sections);
    }
    ledger_.deliver(subscription_, section.bytes);
    if (options_.ack_every > 0 && !leaving) {
      constexpr size_t first_at = 8 + 12 + 2;
      store_be<4>(out.append(acceptance_) + first_at, id.number());
    }
    if (2 * (++received_ - granted_at_) >= options_.prefetch && !leaving) {
      grant();
    }
  }

  [[gnu::noinline]] void on_control(const Item& performative) {
    auto fields = performative.fields<10>();
    switch (performative.descriptor) {
      case sasl_outcome:
        if (fields[0].number() != 0) {
          fail("login refused");
        }
        out.append(Bytes("AMQP\0\1\0\0", 8));
        out.append(framed(described(open, {sized('\xa1', "load")})));
        out.append(framed(described(
            begin, {null_value, uint32(0), uint32(widest_window), uint32(widest_window)})));
        break;
      case begin:
        first_incoming_id_ = fields[1].number();
        if (role_ == Role::producer) {
          allowance = 0;
          ask_to_attach(false, index % options_.queues, options_.confirm == 0);
        }
        --awaited;
        break;
      case attach_code:
        if (role_ == Role::consumer) {
          first_delivery_count_ = fields[9].number();
          grant();
        }
        --awaited;
        break;
      case flow:
        on_flow(fields);
        break;
      case disposition:
        on_disposition(fields);
        break;
      case close_code:
      case detach:
      case end:
        if (!leaving) {
          Item error = fields[performative.descriptor == detach ? 2 : 0];
          fail(fmt::format("broker closed: {}", error.fields<2>()[1].bytes));
        }
        awaited -= performative.descriptor == close_code ? 1 : 0;
        break;
      default:
        break;
    }
  }

  // The wire has the low 32 bits of a count that is no higher than what has been sent.
  uint64_t widened(const Item& count) const {
    uint64_t sent = ledger_.producers[index].sent;
    return sent - static_cast<uint32_t>(sent - count.number());
  }

  void on_flow(const std::array<Item, 10>& fields) {
    if (role_ != Role::producer) {
      return;
    }
    if (!fields[4].is_null()) {
      credit_limit_ = widened(fields[5]) + fields[6].number();
    }
    allowance = std::min(credit_limit_, widened(fields[0]) + fields[1].number());
  }

  void on_disposition(const std::array<Item, 10>& fields) {
    if (role_ != Role::producer) {
      return;
    }
    uint64_t last = widened(fields[fields[2].is_null() ? 1 : 2]);
    for (uint64_t sequence = widened(fields[1]); sequence <= last; ++sequence) {
      ledger_.settle(index, sequence, false, fields[4].descriptor == accepted);
    }
  }

  const std::string acceptance_ = framed(described(
      disposition, {flag(true), uint32(0), null_value, flag(true), described(accepted, {})}));
  uint64_t subscription_ = 0;
  uint64_t first_incoming_id_ = 0;
  uint64_t first_delivery_count_ = 0;
  uint64_t received_ = 0;
  uint64_t granted_at_ = 0;
  uint64_t credit_limit_ = 0;
};

}  // namespace
}  // namespace amqp1

std::unique_ptr<Client> make_amqp1_client(const Seat& seat) {
  return seat.role == Role::admin ? make_amqp_client(seat)
                                  : std::make_unique<amqp1::Amqp1Client>(seat);
}

}  // namespace bench
