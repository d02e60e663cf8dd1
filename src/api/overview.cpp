// The broker as a whole, its node and its virtual hosts.
#include <unistd.h>

#include <thread>

#include "api/handlers.hpp"
#include "api/view.hpp"
#include "base/version.hpp"
#include "definitions/document.hpp"
#include "engine/session.hpp"

namespace waybill::api {
namespace {

json::object count_objects(const Call& call) {
  size_t queues = 0;
  size_t exchanges = 0;
  for (const engine::VirtualHost* host : call.visible_hosts()) {
    queues += host->queues().size();
    exchanges += host->exchanges().size();
  }
  size_t connections = 0;
  size_t channels = 0;
  size_t consumers = 0;
  for (const auto& [id, client] : call.engine().context().clients) {
    if (call.may_see(*client)) {
      ++connections;
      for (const engine::Session& session : client->sessions()) {
        ++channels;
        consumers += session.consumers().size();
      }
    }
  }
  return {{"channels", channels},
          {"connections", connections},
          {"consumers", consumers},
          {"exchanges", exchanges},
          {"queues", queues}};
}

// Of what the caller may see. That has no rates unless it is everything.
void set_totals(View& view, const Call& call, const Selection& selection) {
  call.engine().count_messages();
  engine::Meter partial;
  for (const engine::VirtualHost* host : call.visible_hosts()) {
    partial.include(host->meter);
  }
  const engine::Meter& meter = call.sees_all() ? call.engine().context().meter : partial;
  const Selection whole{{}, selection.rates, selection.lengths, selection.clock};
  View totals(whole);
  totals.set_lengths(meter);
  view.set("queue_totals", totals.take());
  view.set("message_stats", json::object());
  view.set_message_stats(meter);
}

json::object describe_node(const Call& call) {
  const NodeFacts& node = call.server().node;
  const NodeFacts::Usage usage = node.usage();
  const storage::Store& store = call.engine().context().store;
  const auto expiry = node.certificate_expiry();
  return {{"name", node.name},
          {"type", "disc"},
          {"running", true},
          {"being_drained", false},
          {"partitions", json::array()},
          {"os_pid", std::to_string(getpid())},
          {"processors", std::thread::hardware_concurrency()},
          {"uptime", call.server().uptime().count()},
          {"mem_used", usage.memory},
          {"mem_limit", usage.memory_limit},
          {"mem_alarm", false},
          {"fd_used", usage.descriptors},
          {"fd_total", usage.descriptor_limit},
          {"sockets_used", call.engine().context().clients.size()},
          {"sockets_total", usage.descriptor_limit},
          // Erlang's processes, for checks that divide one by the other.
          {"proc_used", 1},
          {"proc_total", usage.descriptor_limit},
          {"disk_free", store.space().free()},
          {"disk_free_limit", store.limits().disk_reserve},
          {"disk_free_alarm", store.is_full()},
          {"certificate_expires_at",
           expiry ? json::value(expiry->time_since_epoch().count()) : json::value()},
          {"rates_mode", "basic"}};
}

void describe_host(View& view, const engine::VirtualHost& host, const Call& call) {
  const engine::HostSettings& settings = host.settings();
  view.set("name", host.name());
  view.set("description", settings.description);
  view.set("tags", to_json(settings.tags));
  view.set("metadata",
           json::object{{"description", settings.description}, {"tags", to_json(settings.tags)}});
  view.set("default_queue_type", "classic");
  view.set("tracing", false);
  view.set("cluster_state", json::object{{call.server().node.name, "running"}});
  view.set_lengths(host.meter);
  view.set_message_stats(host.meter);
}

}  // namespace

Result<> show_overview(const CallRef& call) {
  const auto selection = Selection::of(*call);
  WAYBILL_TRY(selection);
  const NodeFacts& node = call->server().node;
  return respond_with_one(call, [&](View& view) {
    view.set_all({{"product_name", "Waybill"},
                  {"product_version", version()},
                  {"rabbitmq_version", definitions::rabbitmq_version},
                  {"management_version", definitions::rabbitmq_version},
                  {"cluster_name", call->server().cluster_name()},
                  {"node", node.name},
                  {"rates_mode", "basic"},
                  {"statistics_db_event_queue", 0}});
    json::array types;
    for (const Bytes type : {"direct", "fanout", "headers", "topic", "x-delayed-message"}) {
      types.push_back({{"name", type}, {"enabled", true}});
    }
    view.set("exchange_types", std::move(types));
    view.set("object_totals", count_objects(*call));
    set_totals(view, *call, *selection);
    json::array listeners;
    for (const auto& [protocol, address] : node.listeners) {
      listeners.push_back({{"node", node.name},
                           {"protocol", protocol},
                           {"ip_address", address.host},
                           {"port", address.port}});
    }
    if (call->sees_all()) {
      view.set("listeners", std::move(listeners));
    }
  });
}

Result<> list_nothing(const CallRef& call) {
  return respond_with_list(call, {});
}

Result<> show_cluster_name(const CallRef& call) {
  call->respond(200, json::object{{"name", call->server().cluster_name()}});
  return {};
}

Result<> put_cluster_name(const CallRef& call) {
  Form form(call->body);
  const std::string name = form.name("name");
  WAYBILL_TRY(form.finish(false));
  call->server().rename_cluster(name);
  call->commit(204);
  return {};
}

Result<> list_nodes(const CallRef& call) {
  return respond_with_list(call, {row_of(describe_node(*call))});
}

// Checks written for RabbitMQ ask for rabbit@HOST.
Result<> show_node(const CallRef& call) {
  const Bytes own = call->server().node.name;
  const Bytes asked = call->parameter("name").value();
  if (asked != own && asked != fmt::format("rabbit{}", own.substr(own.find('@')))) {
    return not_found();
  }
  return respond_with_one(call, [&](View& view) { view.set_all(describe_node(*call)); });
}

Result<> list_hosts(const CallRef& call) {
  call->engine().count_messages();
  std::vector<Row> rows;
  for (engine::VirtualHost* host : call->visible_hosts()) {
    rows.push_back({host->name(), [&call = *call, kept = host->shared_from_this()](View& view) {
                      describe_host(view, *kept, call);
                      return true;
                    }});
  }
  return respond_with_list(call, std::move(rows));
}

Result<> show_host(const CallRef& call) {
  engine::VirtualHost* host = call->engine().find_host(call->parameter("name").value());
  if (host == nullptr) {
    return not_found();
  }
  host->count_messages();
  call->tag(definitions::vhosts(), {{"name", host->name()}});
  return respond_with_one(call, [&](View& view) { describe_host(view, *host, *call); });
}

}  // namespace waybill::api
