// The status, and health checks: those are 200 if all is well, and 503 with the reason if not.
#include <boost/algorithm/string/case_conv.hpp>

#include "api/call.hpp"
#include "api/handlers.hpp"
#include "base/text.hpp"
#include "engine/client.hpp"
#include "operations/status.hpp"

namespace waybill::api {
namespace {

Result<> report(const CallRef& call, bool is_well, Bytes reason, json::object facts = {}) {
  facts["status"] = is_well ? "ok" : "failed";
  if (!is_well) {
    facts["reason"] = reason;
  }
  call->respond(is_well ? 200 : 503, facts);
  return {};
}

operations::Node measure(const Server& server) {
  const engine::Context& context = server.engine().context();
  const NodeFacts::Usage usage = server.node.usage();
  const auto connections = std::ranges::count_if(
      context.clients, [](const auto& client) { return client.second->connection().is_listed(); });
  return {.name = server.node.name,
          .is_stopping = context.stopping,
          .uptime = server.uptime(),
          .connections = static_cast<uint64_t>(connections),
          .memory = usage.memory,
          .memory_limit = usage.memory_limit,
          .descriptors = usage.descriptors,
          .descriptor_limit = usage.descriptor_limit,
          .certificate_expiry = server.node.certificate_expiry(),
          .is_disk_full = context.store.is_full(),
          .disk_free = context.store.space().free(),
          .disk_size = server.node.disk_size,
          .disk_reserve = context.store.limits().disk_reserve,
          .trace_bytes = server.tracer().store().status().bytes,
          .trace_error = server.tracer().write_error(),
          .trace_settings_error = server.tracer().settings_error()};
}

}  // namespace

Result<> show_status(const CallRef& call) {
  const auto most = call->query_number("members", 1000, 0, INT32_MAX);
  WAYBILL_TRY(most);
  const Server& server = call->server();
  const std::array nodes{measure(server)};
  const operations::Shown shown{static_cast<size_t>(*most), call->query("member")};
  call->respond(200, operations::Status::of(server.bus(), *server.roster, nodes, shown).to_json());
  return {};
}

Result<> check_alarms(const CallRef& call) {
  if (call->engine().context().store.is_full()) {
    return report(call, false, "resource alarm(s) in effect: disk");
  }
  const auto error = call->server().tracer().write_error();
  return report(call, !error, error.value_or(""));
}

Result<> check_trace(const CallRef& call) {
  const trace::Tracer& tracer = call->server().tracer();
  if (const auto error = tracer.write_error()) {
    return report(call, false, *error);
  }
  const auto error = tracer.settings_error();
  return report(call, !error, "the trace settings file is not in force: " + error.value_or(""));
}

Result<> check_in_service(const CallRef& call) {
  return report(call, !call->engine().context().stopping, "the node is stopping");
}

Result<> check_port(const CallRef& call) {
  const auto port = parse_number<uint16_t>(call->parameter("port").value());
  if (!port) {
    return fail(Errc::malformed, "'port' must be a number from 0 to 65535");
  }
  const bool listens =
      std::ranges::any_of(call->server().node.listeners,
                          [&](const auto& listener) { return listener.address.port == port; });
  return report(call, listens, "No active listener", {{listens ? "port" : "missing", *port}});
}

Result<> check_protocol(const CallRef& call) {
  static const std::map<Bytes, Bytes> other_names{{"amqp091", "amqp"},
                                                  {"amqp0-9-1", "amqp"},
                                                  {"amqps", "amqp/ssl"},
                                                  {"amqp/tls", "amqp/ssl"},
                                                  {"stomps", "stomp/ssl"},
                                                  {"stomp/tls", "stomp/ssl"},
                                                  {"mqtts", "mqtt/ssl"},
                                                  {"mqtt/tls", "mqtt/ssl"},
                                                  {"web-stomp", "http/web-stomp"},
                                                  {"web-stomp/tls", "https/web-stomp"},
                                                  {"web-stomp/ssl", "https/web-stomp"},
                                                  {"web-mqtt", "http/web-mqtt"},
                                                  {"web-mqtt/tls", "https/web-mqtt"},
                                                  {"web-mqtt/ssl", "https/web-mqtt"}};
  const std::string asked = boost::to_lower_copy(std::string(call->parameter("protocol").value()));
  const Bytes protocol = other_names.contains(asked) ? other_names.at(asked) : asked;
  const bool listens = std::ranges::count(call->server().node.listeners, protocol,
                                          &NodeFacts::Listener::protocol) > 0;
  return report(call, listens, "No active listener",
                {{listens ? "protocol" : "missing", protocol}});
}

Result<> check_certificate(const CallRef& call) {
  static const std::map<Bytes, int> days_in{
      {"days", 1}, {"weeks", 7}, {"months", 30}, {"years", 365}};
  const auto within = parse_number<uint16_t>(call->parameter("within").value());
  const auto unit = days_in.find(call->parameter("unit").value());
  if (!within || unit == days_in.end()) {
    return fail(Errc::malformed,
                "'within' must be a number, and 'unit' days, weeks, months or years");
  }
  const Time until =
      call->engine().context().clock.now() + std::chrono::days(*within * unit->second);
  return report(call, call->server().node.certificate_expiry().value_or(until) >= until,
                "Certificates expiring");
}

}  // namespace waybill::api
