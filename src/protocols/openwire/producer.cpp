#include "protocols/openwire/producer.hpp"

namespace waybill::openwire {

Result<> Producer::open(const Value& info) {
  has_window_ = info[Name::window].number > 0;
  if (!info[Name::destination].is_null()) {
    WAYBILL_TRY(aim(info[Name::destination]));
    for (const Destination& each : to_) {
      // As in ActiveMQ, only a send fails for a temporary destination that has gone.
      WAYBILL_TRY(each.is_temporary() ? Result<>() : sender_.prepare(each));
    }
  }
  return {};
}

Result<> Producer::aim(const Value& destination) {
  if (to_.empty() || destination.type() != type_ || destination.text() != name_) [[unlikely]] {
    auto all = read_destinations(destination);
    WAYBILL_TRY(all);
    to_ = std::move(*all);
    type_ = destination.type();
    name_ = destination.text();
  }
  return {};
}

Result<Step> Producer::send(const Value& message, jms::Transaction* transaction) {
  WAYBILL_TRY(aim(message[Name::destination]));
  Bytes body = message[Name::content].bytes;
  if (message[Name::is_compressed].is_set() && !body.empty()) [[unlikely]] {
    // The client compresses bytes with the unused rest of their buffer, which may be as long again.
    ByteReader reader(body);
    const bool has_length = message.type() == Type::bytes_message;
    const size_t length = has_length ? reader.big<uint32_t>() : Bytes::npos;
    const size_t most = wire_.context().settings.max_message_size;
    const auto unpacked = inflater_.inflate(reader.rest(), most + (has_length ? most : 0) + kib);
    WAYBILL_TRY(unpacked);
    if (!*unpacked) {
      return Step::wait;
    }
    body = (*unpacked)->substr(0, length);
  }
  const auto content = mapper_.read(message, body);
  WAYBILL_TRY(content);
  return sender_.send(to_, *content, transaction);
}

void Producer::finish(const Value& message) {
  inflater_.clear();
  if (has_window_ && !message[Name::wants_response].is_set()) {
    // The client's own measure of what it has sent.
    const size_t size =
        kib + message[Name::content].bytes.size() + message[Name::properties].bytes.size();
    wire_.write(Draft<Type::producer_ack>()
                    .set(Name::producer, message[Name::producer])
                    .set(Name::window, static_cast<int64_t>(size)));
  }
}

}  // namespace waybill::openwire
