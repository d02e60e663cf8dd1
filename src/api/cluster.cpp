// The cluster's nodes, journals and database, and the two orders that move journals.
#include "api/handlers.hpp"
#include "api/nodes.hpp"
#include "api/peers.hpp"

namespace waybill::api {
namespace {

using membership::JournalStatus;
using membership::NodeState;
using membership::NodeStatus;
using membership::Status;

json::array describe_nodes(const Status& status) {
  json::array nodes;
  for (const NodeStatus& node : status.nodes) {
    json::array journals;
    for (size_t number = 0; number < status.journals.size(); ++number) {
      if (status.journals[number].node == node.name) {
        journals.emplace_back(number);
      }
    }
    json::object described{{"name", node.name},
                           {"state", name_of(node.state)},
                           {"address", node.address},
                           {"version", node.version},
                           {"uptime", node.is_alive() ? json::value(node.age.count()) : nullptr}};
    described["journals"] = std::move(journals);
    nodes.push_back(std::move(described));
  }
  return nodes;
}

json::array describe_journals(const Status& status, const engine::Context& context) {
  std::array<uint64_t, engine::most_homes> queues{};
  std::array<uint64_t, engine::most_homes> messages{};
  for (const auto& [id, queue] : context.queues) {
    ++queues.at(std::to_underlying(queue->home()));
    messages.at(std::to_underlying(queue->home())) += queue->count_all();
  }
  json::array journals;
  for (const JournalStatus& journal : status.journals) {
    const size_t number = journals.size();
    journals.push_back({{"number", number},
                        {"node", text_or_null(journal.node)},
                        {"state", state_of(journal)},
                        {"moving_to", text_or_null(journal.wish)},
                        {"trouble", text_or_null(journal.trouble)},
                        {"queues", queues.at(number)},
                        {"messages", messages.at(number)}});
  }
  return journals;
}

bool is_settled(const Status& status) {
  const auto is_at_rest = [](const JournalStatus& one) { return state_of(one) == "running"; };
  const auto is_leaving = [](const NodeStatus& one) {
    return one.is_alive() && one.state != NodeState::running;
  };
  return status.database.trouble.empty() && std::ranges::all_of(status.journals, is_at_rest) &&
         std::ranges::none_of(status.nodes, is_leaving);
}

// An order that had to wait for the database would be carried out when nobody expects it.
Result<membership::Administration*> administration_for(const Call& call) {
  const Peers* peers = call.server().peers();
  if (peers == nullptr) {
    return fail(Errc::precondition_failed, "this is a single node, and not a cluster");
  }
  if (const std::string& trouble = peers->administration().status().database.trouble;
      !trouble.empty()) {
    return fail(Errc::io, "the cluster's database cannot be reached: {}", trouble);
  }
  return &peers->administration();
}

// The audit log has it first, since it may move this very engine.
void give_order(const CallRef& call, std::function<void(membership::Administration::Done)> order) {
  call->audit();
  call->server().desk().when_synced([call, order = std::move(order)] {
    if (!call->http().is_abandoned()) {
      order([call](const Result<>& given) {
        given ? call->respond(202, {}) : call->refuse(given.error());
      });
    }
  });
}

}  // namespace

Result<> show_cluster(const CallRef& call) {
  const Server& server = call->server();
  json::object answer{{"clustered", server.peers() != nullptr}, {"node", server.node.name}};
  if (server.peers() != nullptr) {
    const Status& status = server.peers()->administration().status();
    answer["name"] = server.cluster_name();
    answer["settled"] = is_settled(status);
    answer["nodes"] = describe_nodes(status);
    answer["journals"] = describe_journals(status, call->engine().context());
    answer["database"] = {{"single", status.database.is_single},
                          {"standbys", status.database.standbys},
                          {"size", status.database.size},
                          {"trouble", text_or_null(status.database.trouble)}};
  }
  call->respond(200, std::move(answer));
  return {};
}

Result<> rebalance_cluster(const CallRef& call) {
  const auto administration = administration_for(*call);
  WAYBILL_TRY(administration);
  give_order(call, [&it = **administration](auto done) { it.rebalance(std::move(done)); });
  return {};
}

Result<> retire_node(const CallRef& call) {
  const auto administration = administration_for(*call);
  WAYBILL_TRY(administration);
  const std::string name(call->parameter("name").value());
  if (std::ranges::count((*administration)->status().nodes, name, &NodeStatus::name) == 0) {
    return not_found();
  }
  give_order(call, [&it = **administration, name](auto done) { it.retire(name, std::move(done)); });
  return {};
}

}  // namespace waybill::api
