// Restarts of a node, and of a system's connectors.
#include "api/handlers.hpp"
#include "api/peers.hpp"
#include "api/relay.hpp"
#include "link/roster.hpp"

namespace waybill::api {
namespace {

constexpr Duration restart_patience = 5s;

Result<> restart_in_cluster(const CallRef& call, Peers& peers, Bytes name) {
  if (std::ranges::count(peers.administration().status().nodes, name,
                         &membership::NodeStatus::name) == 0) {
    return not_found();
  }
  const std::vector<Peers::Peer> all = peers.all(Among::clients);
  const auto front = std::ranges::find_if(
      all, [&](const auto& one) { return one.home == engine::Home::none && one.node == name; });
  if (front == all.end()) {
    return fail(Errc::io, "the node is not running, so it must be started on its own machine");
  }
  peers.ask(*front, question_for(*call, {}), restart_patience,
            [call](std::optional<net::HttpResponse> answer) {
              if (answer && answer->status != 202) {
                call->http().respond(std::move(*answer));
                return;
              }
              call->audit_note = answer ? "" : "not answered";
              call->audit();
              answer ? call->respond(202, {})
                     : call->refuse({Errc::io, "the node has not answered, and may restart"});
            });
  return {};
}

}  // namespace

// In a cluster the main engine passes it to the node's front, where it runs again.
Result<> restart_node(const CallRef& call) {
  const Server& server = call->server();
  const Bytes name = call->parameter("name").value();
  if (server.peers() != nullptr) {
    return restart_in_cluster(call, *server.peers(), name);
  }
  if (name != server.node.name) {
    return not_found();
  }
  WAYBILL_TRY(server.node.restart());
  if (!call->brief) {
    call->audit();
  }
  call->respond(202, {});
  return {};
}

// A system with an adapter may have sources at the hub as well.
Result<> restart_connectors(const CallRef& call) {
  bus::Bus& bus = call->server().bus();
  const bus::System* system = bus.directory().find_system(call->parameter("address").value());
  if (system == nullptr) {
    return not_found();
  }
  const bool has_adapter = call->server().roster->health_of(*system)["link"].at("state") != "none";
  const Result<> restarted = bus.restart_connectors(system->address);
  if (has_adapter) {
    return order_adapter(call);
  }
  WAYBILL_TRY(restarted);
  call->commit(204);
  return {};
}

}  // namespace waybill::api
