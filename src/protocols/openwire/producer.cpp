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
    constexpr size_t length_size = 4;  // in front of compressed bytes, and inside a text
    body.remove_prefix(message.type() == Type::bytes_message ? std::min(length_size, body.size())
                                                             : 0);
    const auto unpacked =
        inflater_.inflate(body, wire_.context().settings.max_message_size + length_size);
    WAYBILL_TRY(unpacked);
    if (!*unpacked) {
      return Step::wait;
    }
    body = **unpacked;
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
