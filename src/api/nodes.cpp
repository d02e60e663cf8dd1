#include "api/nodes.hpp"

#include <unistd.h>

#include <thread>

#include "api/handlers.hpp"
#include "api/peers.hpp"
#include "api/surveys.hpp"

namespace waybill::api {
namespace {

using membership::NodeState;
using Presence = operations::Node::Presence;

json::object describe_process(const Call& call) {
  const NodeFacts& node = call.server().node;
  const NodeFacts::Usage usage = node.usage();
  const engine::Context& context = call.engine().context();
  const auto expiry = node.certificate_expiry();
  return {{"name", node.name},
          {"type", "disc"},
          {"running", true},
          {"being_drained", context.stopping},
          {"partitions", json::array()},
          {"os_pid", std::to_string(getpid())},
          {"processors", std::thread::hardware_concurrency()},
          {"uptime", call.server().uptime().count()},
          {"mem_used", usage.memory},
          {"mem_limit", usage.memory_limit},
          {"mem_alarm", false},
          {"fd_used", usage.descriptors},
          {"fd_total", usage.descriptor_limit},
          {"sockets_used", context.clients.size()},
          {"sockets_total", usage.descriptor_limit},
          // Erlang's processes, for checks that divide one by the other.
          {"proc_used", 1},
          {"proc_total", usage.descriptor_limit},
          {"disk_free", context.store.space().free()},
          {"disk_free_limit", context.store.limits().disk_reserve},
          {"disk_free_alarm", context.store.is_full()},
          {"certificate_expires_at", time_or_null(expiry)},
          {"rates_mode", "basic"}};
}

uint64_t number_in(const json::object& object, Bytes key) {
  const json::value* found = object.if_contains(key);
  return found != nullptr ? found->to_number<uint64_t>() : 0;
}

std::optional<std::string> text_in(const json::object& object, Bytes key) {
  return object.contains(key) ? std::optional(std::string(text_at(object, key))) : std::nullopt;
}

// With their states by name.
std::map<std::string, NodeState> members_of(const Server& server) {
  std::map<std::string, NodeState> members{{server.node.name, NodeState::running}};
  if (const Peers* peers = server.peers()) {
    for (const membership::NodeStatus& node : peers->administration().status().nodes) {
      members[node.name] = node.state;
    }
  }
  return members;
}

const json::object& surveyed_node(Call& call, Bytes name) {
  return object_in(object_in(call.surveyed(), "nodes"), name);
}

Presence presence_of(NodeState state, bool answers) {
  switch (state) {
    case NodeState::running:
      break;
    case NodeState::stopping:
    case NodeState::retiring:
      return Presence::leaving;
    case NodeState::stopped:
      return Presence::stopped;
    case NodeState::dead:
      return Presence::lost;
  }
  return answers ? Presence::running : Presence::silent;
}

operations::Node measure(const std::string& name, NodeState state, const json::object& said) {
  const json::object& process = object_in(said, "process");
  operations::Node node{.name = name,
                        .presence = presence_of(state, !process.empty()),
                        .is_measured = !process.empty(),
                        .uptime = Duration(number_in(process, "uptime")),
                        .connections = number_in(said, "connections"),
                        .memory = number_in(process, "mem_used"),
                        .memory_limit = number_in(process, "mem_limit"),
                        .descriptors = number_in(process, "fd_used"),
                        .descriptor_limit = number_in(process, "fd_total"),
                        .disk_free = number_in(process, "disk_free"),
                        .disk_size = number_in(said, "disk_size"),
                        .disk_reserve = number_in(process, "disk_free_limit"),
                        .trace_bytes = number_in(said, "trace_bytes"),
                        .trace_error = text_in(said, "trace_error"),
                        .trace_settings_error = text_in(said, "trace_settings_error")};
  if (node.is_measured) {
    node.is_disk_full = process.at("disk_free_alarm").as_bool();
    if (const json::value& expiry = process.at("certificate_expires_at"); !expiry.is_null()) {
      node.certificate_expiry = Time(Duration(expiry.to_number<int64_t>()));
    }
  }
  return node;
}

json::object describe_node(Call& call, const std::string& name, NodeState state) {
  const json::object& said = surveyed_node(call, name);
  json::object described = object_in(said, "process");
  if (described.empty()) {
    described = {{"name", name}, {"type", "disc"}, {"running", false}};
  } else if (call.server().peers() != nullptr) {
    described["sockets_used"] = number_in(said, "connections");
    described["being_drained"] = state != NodeState::running;
  }
  return described;
}

}  // namespace

// A node's front speaks for its process, and each of its engines for itself.
json::object survey_node(Call& call) {
  const Server& server = call.server();
  const engine::Context& context = server.engine().context();
  json::object node{
      {"connections", std::ranges::count_if(context.clients,
                                            [](const auto& client) {
                                              return client.second->connection().is_listed();
                                            })},
      {"trace_bytes", server.tracer().store().status().bytes}};
  if (const auto error = server.tracer().write_error()) {
    node["trace_error"] = *error;
  }
  if (const auto error = server.tracer().settings_error()) {
    node["trace_settings_error"] = *error;
  }
  json::object survey;
  if (server.speaks_for_node()) {
    node["process"] = describe_process(call);
    node["disk_size"] = server.node.disk_size;
  } else if (context.store.is_full()) {
    survey["full_journals"].emplace_array().emplace_back(std::to_underlying(context.home()));
  }
  survey["nodes"].emplace_object()[server.node.name] = std::move(node);
  return survey;
}

std::vector<operations::Node> measure_nodes(Call& call) {
  const Server& server = call.server();
  std::vector<operations::Node> nodes;
  for (const auto& [name, state] : members_of(server)) {
    nodes.insert(name == server.node.name ? nodes.begin() : nodes.end(),
                 measure(name, state, surveyed_node(call, name)));
  }
  if (server.peers() == nullptr && server.engine().context().stopping) {
    nodes.front().presence = Presence::stopping;
  }
  return nodes;
}

Bytes state_of(const membership::JournalStatus& journal) {
  if (journal.is_running && !journal.node.empty()) {
    return journal.wish.empty() ? "running" : "moving";
  }
  if (!journal.trouble.empty()) {
    return "failing";
  }
  return journal.node.empty() ? "unheld" : "starting";
}

std::optional<operations::Database> measure_database(Call& call) {
  const Peers* peers = call.server().peers();
  if (peers == nullptr) {
    return std::nullopt;
  }
  const membership::Status& status = peers->administration().status();
  const json::array& full = array_in(call.surveyed(), "full_journals");
  operations::Database database{.size = status.database.size, .trouble = status.database.trouble};
  for (const membership::JournalStatus& journal : status.journals) {
    const json::value number(database.journals.size());
    database.journals.push_back({.state = state_of(journal),
                                 .trouble = journal.trouble,
                                 .is_full = std::ranges::count(full, number) > 0});
  }
  return database;
}

Result<> list_nodes(const CallRef& call) {
  std::vector<Row> rows;
  for (const auto& [name, state] : members_of(call->server())) {
    rows.push_back(row_of(describe_node(*call, name, state)));
  }
  return respond_with_list(call, std::move(rows));
}

// Checks written for RabbitMQ ask for rabbit@HOST.
Result<> show_node(const CallRef& call) {
  const Bytes asked = call->parameter("name").value();
  for (const auto& [name, state] : members_of(call->server())) {
    if (asked == name || asked == "rabbit@" + name.substr(name.find('@') + 1)) {
      const json::object described = describe_node(*call, name, state);
      return respond_with_one(call, [&](View& view) { view.set_all(described); });
    }
  }
  return not_found();
}

}  // namespace waybill::api
