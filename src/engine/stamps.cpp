#include "engine/stamps.hpp"

namespace waybill::engine {

void stamp(Context& context, const Queue& queue, Message& message) {
  using Mode = EventSink::DepartureStamp::Mode;
  const auto& [mode, departure_header] = context.events.departure_stamp;
  const int64_t retries = message.annotations.integer(annotation::retries);
  const std::string& prefix = context.settings.envelope_prefix;
  const bool renames = queue.serves_bus() && prefix != envelope::prefix;
  if (retries == 0 && mode == Mode::off && !queue.settings().ingress_timestamp && !renames) {
    return;
  }
  Properties properties;
  ensure(properties.decode(message.properties));
  std::optional<TableWriter> headers;
  const auto set = [&](Bytes name, int64_t value) {
    headers = TableWriter(headers ? headers->view() : properties.headers(), {name});
    headers->integer(name, value);
  };
  if (renames) {
    headers.emplace();
    for (Field header : properties.headers()) {
      std::string renamed;
      if (header.name.starts_with(envelope::prefix)) {
        renamed = prefix + std::string(header.name.substr(envelope::prefix.size()));
        header.name = Bytes(renamed).substr(0, UINT8_MAX);
      }
      headers->add(header);
    }
  }
  if (retries > 0) {
    set(retries_header, retries);
  }
  if (queue.settings().ingress_timestamp) {
    set(ingress_header, milliseconds_of(message.arrived));
  }
  if (mode == Mode::all ||
      (mode == Mode::if_present && properties.headers().find(departure_header))) {
    set(departure_header, milliseconds_of(context.clock.now()));
  }
  if (headers) {
    properties.set(Property::headers, headers->bytes());
    context.stamped_properties = properties.encode();
    message.properties = context.stamped_properties;
  }
}

}  // namespace waybill::engine
