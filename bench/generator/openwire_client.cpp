// OpenWire 12 in its loose encoding, with no cache. Messages are BytesMessages on queues, and a
// confirm is the response that Java's client waits for after a persistent send.
#include <fmt/core.h>

#include "generator/client.hpp"

namespace bench {
namespace {

namespace openwire {

enum Type : char {
  wire_format = 1,
  broker_info = 2,
  connection_info = 3,
  session_info = 4,
  consumer_info = 5,
  producer_info = 6,
  remove_info = 12,
  connection_control = 18,
  dispatch = 21,
  ack = 22,
  bytes_message = 24,
  response = 30,
  queue = 100,
  message_id = 110,
  connection_id = 120,
  session_id = 121,
  consumer_id = 122,
  producer_id = 123,
};

constexpr uint32_t control_id = INT32_MAX;  // a message's command id is its sequence

// False, null and the number zero are all zero bytes.
std::string zeros(size_t count) {
  return std::string(count, '\0');  // NOLINT(modernize-return-braced-init-list): not two letters
}

std::string text(Bytes value) {
  return '\1' + be<2>(value.size()) + std::string(value);
}

std::string object(Type type, const std::string& fields) {
  return std::string{'\1', type} + fields;
}

std::string frame(Type type, const std::string& fields) {
  return be<4>(fields.size() + 1) + char{type} + fields;
}

std::string command(Type type, const std::string& fields, bool wants_response = true) {
  return frame(type, be<4>(control_id) + char{wants_response} + fields);
}

struct Reader {
  template <size_t Width>
  uint64_t number() {
    return load_be<Width>(bytes, std::exchange(at, at + Width));
  }

  template <size_t Width>
  Bytes counted() {
    const size_t size = number<1>() != 0 ? number<Width>() : 0;
    return bytes.substr(std::exchange(at, at + size), size);
  }

  // An id or a destination, as it is encoded.
  Bytes object() {  // NOLINT(misc-no-recursion): a message's id has a producer's inside
    const size_t start = at;
    if (number<1>() != 0) {
      const uint64_t type = number<1>();
      counted<2>();
      if (type == message_id) {
        object();
      }
      at += type == message_id || type == consumer_id || type == producer_id ? 16 : 0;
    }
    return bytes.substr(start, at - start);
  }

  Bytes bytes;
  size_t at = 0;
};

class OpenWireClient final : public Client {
 public:
  using Client::Client;

  // With no options, a broker turns all of them off.
  void log_in() override {
    out.append(frame(wire_format, "ActiveMQ" + be<4>(12) + '\1' + be<4>(4) + zeros(4)));
    ask(command(connection_info, object(connection_id, id_) + id_ + text(options_.password) +
                                     text(options_.user) + zeros(7)));
    ask(command(session_info, object(session_id, id_ + be<8>(1))));
    if (role_ == Role::producer) {
      ask(command(producer_info, own(producer_id, 1) + zeros(7)));
    }
  }

  void subscribe(uint64_t subscription) override {
    const std::string from = options_.destination(subscription % options_.queues);
    ask(command(consumer_info, own(consumer_id, subscription) + '\0' + object(queue, text(from)) +
                                   be<4>(options_.prefetch) + zeros(4) + '\1' + zeros(13)));
  }

  void log_out() override { ask(command(remove_info, object(connection_id, id_) + zeros(8))); }

  PublishTemplate encode(const std::string& key) override {
    PublishTemplate result;
    std::string& bytes = result.bytes;
    const auto add_sequence = [&] {
      result.sequences_at.push_back(bytes.size());
      bytes += zeros(4);
    };
    bytes = frame(bytes_message, "");
    add_sequence();
    bytes += char{options_.confirm > 0} + own(producer_id, 1) + object(queue, text(key)) +
             zeros(2) + object(message_id, '\0' + own(producer_id, 1) + zeros(4));
    add_sequence();
    bytes += zeros(15) + char{options_.persistent} + zeros(8) + '\4' + '\0' +
             be<8>(std::time(nullptr) * 1000) + '\0' + '\1' + be<4>(options_.size);
    result.add_body(ledger_.body);
    bytes += zeros(38);
    store_be<4>(bytes.data(), bytes.size() - 4);
    return result;
  }

  size_t parse(Bytes bytes) override {
    if (bytes.size() < 4 || bytes.size() < 4 + load_be<4>(bytes, 0)) {
      return 0;
    }
    Reader reader{bytes.substr(4, load_be<4>(bytes, 0))};
    const uint64_t type = reader.number<1>();
    reader.at += 5;
    if (type == dispatch) {
      on_dispatch(reader);
    } else if (type == response) {
      const uint64_t id = reader.number<4>();
      id == control_id ? void(--awaited) : ledger_.settle(index, id, false, true);
    } else if (type != wire_format && type != broker_info && type != connection_control) {
      fail(fmt::format("a command of type {}: {}", type, reader.bytes.substr(1, 300)));
    }
    return 4 + reader.bytes.size();
  }

 private:
  std::string own(Type type, uint64_t number) const {
    return object(type, id_ + be<8>(1) + be<8>(number));
  }

  void on_dispatch(Reader& reader) {
    const Bytes consumer = reader.object();
    const Bytes destination = reader.object();
    reader.at += 7;  // the message's type and command id
    for (int skipped = 0; skipped < 4; ++skipped) {
      reader.object();
    }
    const Bytes id = reader.object();
    reader.object();
    reader.counted<2>();  // its group
    reader.at += 4;
    reader.counted<2>();  // its correlation id
    reader.at += 10;
    reader.object();  // where to answer
    reader.at += 8;
    reader.counted<2>();  // its type
    ledger_.deliver(load_be<8>(consumer, consumer.size() - 8), reader.counted<4>());
    if (!leaving) {
      fields_.assign(destination).append(1, '\0').append(consumer).append("\2").append(id);
      out.append(command(ack, fields_.append(id).append(Bytes("\0\0\0\1\0", 5)), false));
    }
  }

  const std::string id_ = text(fmt::format("ID:load-{}-{}", clock_ns(), index));
  std::string fields_;
};

}  // namespace openwire
}  // namespace

std::unique_ptr<Client> make_openwire_client(const Seat& seat) {
  return std::make_unique<openwire::OpenWireClient>(seat);
}

}  // namespace bench
