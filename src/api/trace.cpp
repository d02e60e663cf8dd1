// The state of tracing: its settings, its log, its store and the latency histogram.
#include "api/handlers.hpp"
#include "api/surveys.hpp"

namespace waybill::api {
namespace {

json::value given_or_null(const std::optional<std::string>& text) {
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
          {"error", given_or_null(log.error)}};
}

json::object describe(const trace::Store::Status& store) {
  return {{"bytes", store.bytes},
          {"oldest", time_or_null(store.oldest)},
          {"error", given_or_null(store.error)}};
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

}  // namespace

json::object survey_trace(Call& call) {
  trace::Tracer& tracer = call.server().tracer();
  trace::Log* log = tracer.log();
  const bool has_file = log != nullptr && !log->writer().status().path.empty();
  json::object survey{{"settings_error", given_or_null(tracer.settings_error())},
                      {"log", has_file ? describe(log->writer().status()) : json::value()},
                      {"store", describe(tracer.store().status())}};
  json::object& latency = survey["latency"].emplace_object();
  for (const auto& [address, histogram] : tracer.latency().rows()) {
    latency[address] = describe(address, histogram);
  }
  return survey;
}

Result<> show_trace(const CallRef& call) {
  json::object answer = call->surveyed();
  answer["settings"] = describe(call->server().tracer().settings());
  std::map<Bytes, const json::value*> by_address;
  for (const auto& row : object_in(call->surveyed(), "latency")) {
    by_address[row.key()] = &row.value();
  }
  json::array& latency = answer["latency"].emplace_array();
  for (const auto& [address, row] : by_address) {
    latency.push_back(*row);
  }
  call->respond(200, std::move(answer));
  return {};
}

}  // namespace waybill::api
