// The state of tracing: its settings, its log, its store and the latency histogram.
#include "api/call.hpp"
#include "api/handlers.hpp"

namespace waybill::api {
namespace {

json::value text_or_null(const std::optional<std::string>& text) {
  return text ? json::value(*text) : json::value();
}

json::object describe(const trace::Settings& settings) {
  json::object keys;
  for (const auto& [key, value] : settings.describe()) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      keys[key] = *text;
    } else {
      keys[key] = to_json(std::get<std::vector<std::string>>(value));
    }
  }
  return keys;
}

json::object describe(const trace::LogWriter::Status& log) {
  return {{"path", log.path},
          {"lines", log.lines},
          {"dropped", log.dropped},
          {"error", text_or_null(log.error)}};
}

json::object describe(const trace::Store::Status& store) {
  return {{"bytes", store.bytes},
          {"oldest",
           store.oldest ? json::value(store.oldest->time_since_epoch().count()) : json::value()},
          {"error", text_or_null(store.error)}};
}

// Each bucket includes those before it, as Prometheus has them.
json::object describe(Bytes address, const trace::Latency::Histogram& histogram) {
  json::array buckets;
  uint64_t count = 0;
  for (const int64_t bound : trace::Latency::bounds_ms) {
    count += histogram.buckets.at(buckets.size());
    buckets.push_back({{"le_ms", bound}, {"count", count}});
  }
  return {{"address", address},
          {"count", histogram.count},
          {"sum_ms", histogram.sum_ms},
          {"buckets", std::move(buckets)}};
}

json::array describe(const trace::Latency& latency) {
  std::vector<std::string> addresses = keys_of(latency.rows());
  std::ranges::sort(addresses);
  json::array rows;
  for (const std::string& address : addresses) {
    rows.push_back(describe(address, latency.rows().at(address)));
  }
  return rows;
}

}  // namespace

Result<> show_trace(const CallRef& call) {
  trace::Tracer& tracer = call->server().tracer();
  trace::Log* log = tracer.log();
  call->respond(200, {{"settings", describe(tracer.settings())},
                      {"settings_error", text_or_null(tracer.settings_error())},
                      {"log", log != nullptr ? describe(log->writer().status()) : json::value()},
                      {"store", describe(tracer.store().status())},
                      {"latency", describe(tracer.latency())}});
  return {};
}

}  // namespace waybill::api
