#include "protocols/amqp1/address.hpp"

#include <boost/url/pct_string_view.hpp>

#include "base/text.hpp"

namespace waybill::amqp1 {
namespace {

using jms::Destination;

constexpr Bytes queues_path = "/queues/";
constexpr Bytes exchanges_path = "/exchanges/";

// In the order of DestinationType, which is also that of the annotations' numbers.
constexpr std::array<Bytes, 4> type_capabilities{"queue", "topic", "temporary-queue",
                                                 "temporary-topic"};

std::unexpected<Error> bad_address(Bytes address, Bytes why) {
  return fail(Errc::command_invalid, "'{}' is not a valid address: {}",
              cut_between_characters(address, 300), why);
}

Result<> decode_segment(std::string& to, Bytes segment, Bytes address) {
  const auto checked = boost::urls::make_pct_string_view(segment);
  if (!checked || segment.contains('/')) {
    return bad_address(address, "write % as %25, and a slash in a name or key as %2F");
  }
  to = checked->decode();
  return to.size() > UINT8_MAX ? bad_address(address, "a name or key is longer than 255 bytes")
                               : Result<>();
}

}  // namespace

std::optional<DestinationType> type_offered(const Value& capabilities) {
  for (size_t number = type_capabilities.size(); number-- > 0;) {
    if (capabilities.offers(type_capabilities[number])) {
      return static_cast<DestinationType>(number);
    }
  }
  return std::nullopt;
}

DestinationType type_annotated(const Value& annotation) {
  const auto number = static_cast<size_t>(annotation.integer().value_or(0));
  return static_cast<DestinationType>(number < type_capabilities.size() ? number : 0);
}

Result<Destination> destination_at(Bytes address, DestinationType type) {
  Destination destination;
  if (address.starts_with(queues_path)) {
    destination.kind = Destination::Kind::known_queue;
    WAYBILL_TRY(decode_segment(destination.key, address.substr(queues_path.size()), address));
  } else if (address.starts_with(exchanges_path)) {
    const Bytes rest = address.substr(exchanges_path.size());
    const size_t slash = rest.find('/');
    destination.kind = Destination::Kind::exchange;
    WAYBILL_TRY(decode_segment(destination.exchange, rest.substr(0, slash), address));
    WAYBILL_TRY(decode_segment(destination.key, slash == Bytes::npos ? "" : rest.substr(slash + 1),
                               address));
  } else if (address == "/management") {
    return fail(Errc::not_implemented,
                "RabbitMQ's /management node is not supported; declare through the HTTP API");
  } else {
    return Destination::named(type, address);
  }
  if ((destination.is_queue() ? destination.key : destination.exchange).empty()) {
    return bad_address(address, "its name is empty");
  }
  return destination;
}

std::string address_of(const Destination& destination, bool is_for_jms) {
  if (destination.is_temporary()) {
    return destination.key;
  }
  const bool needs_scheme = !is_for_jms && destination.type() == DestinationType::topic &&
                            destination.kind == Destination::Kind::topic;
  return (needs_scheme ? "topic://" : "") + destination.name();
}

}  // namespace waybill::amqp1
