// The broker as a whole, and its virtual hosts.
#include "api/handlers.hpp"
#include "api/peers.hpp"
#include "api/surveys.hpp"
#include "base/version.hpp"
#include "definitions/document.hpp"
#include "engine/session.hpp"

namespace waybill::api {
namespace {

json::object count_clients(const Call& call) {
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
  return {{"channels", channels}, {"connections", connections}, {"consumers", consumers}};
}

json::object count_objects(Call& call) {
  size_t queues = 0;
  size_t exchanges = 0;
  for (const engine::VirtualHost* host : call.visible_hosts()) {
    queues += host->queues().size();
    exchanges += host->exchanges().size();
  }
  json::object counts = object_in(call.surveyed(), "clients");
  counts["exchanges"] = exchanges;
  counts["queues"] = queues;
  return counts;
}

// Of what the caller may see. That has no rates unless it is everything.
const engine::Meter& meter_for(const Call& call, engine::Meter& partial) {
  call.engine().count_messages();
  for (const engine::VirtualHost* host : call.visible_hosts()) {
    partial.include(host->meter);
  }
  return call.sees_all() ? call.engine().context().meter : partial;
}

void set_totals(View& view, Call& call, const Selection& selection) {
  const Selection whole{{}, selection.rates, selection.lengths, selection.clock};
  View totals(whole);
  engine::Meter partial;
  totals.set_lengths(meter_for(call, partial));
  view.set("queue_totals", totals.take());
  view.set("message_stats", json::object());
  view.set_all(object_in(call.surveyed(), "stats"));
}

json::object states_of_nodes(const Server& server) {
  json::object states{{server.node.name, "running"}};
  if (const Peers* peers = server.peers()) {
    for (const membership::NodeStatus& node : peers->administration().status().nodes) {
      states[node.name] = node.is_alive() ? "running" : "nodedown";
    }
  }
  return states;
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
  view.set("cluster_state", states_of_nodes(call.server()));
  view.set_lengths(host.meter);
  set_surveyed_stats(view, call, host.name(), host.meter);
}

}  // namespace

json::object survey_totals(Call& call) {
  json::object survey;
  survey["clients"] = count_clients(call);
  engine::Meter partial;
  survey_meter(survey, call, "stats", meter_for(call, partial));
  json::array& listeners = survey["listeners"].emplace_array();
  if (const NodeFacts& node = call.server().node; call.server().speaks_for_node()) {
    for (const auto& [protocol, address] : node.listeners) {
      listeners.push_back({{"node", node.name},
                           {"protocol", protocol},
                           {"ip_address", address.host},
                           {"port", address.port}});
    }
  }
  return survey;
}

json::object survey_hosts(Call& call) {
  call.engine().count_messages();
  json::object survey;
  for (const engine::VirtualHost* host : call.visible_hosts()) {
    survey_meter(survey, call, host->name(), host->meter);
  }
  return survey;
}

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
    if (call->sees_all()) {
      view.set("listeners", array_in(call->surveyed(), "listeners"));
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
