// Queues and exchanges.
#include "api/handlers.hpp"
#include "api/selections.hpp"
#include "api/view.hpp"
#include "engine/client.hpp"

namespace waybill::api {
namespace {

using engine::Exchange;
using engine::Queue;
using engine::Right;
using engine::VirtualHost;
using Kind = engine::Destination::Kind;

void describe_policies(View& view, const engine::AppliedPolicies& policies) {
  const auto name_of = [](const engine::PolicyRef& policy) {
    return policy ? json::value(policy->name) : json::value();
  };
  view.set("policy", name_of(policies.ordinary));
  view.set("operator_policy", name_of(policies.by_operator));
}

void describe(View& view, Exchange& exchange, const Call& /*call*/) {
  const engine::ExchangeDeclaration declared = exchange.declaration();
  view.set("name", declared.name);
  view.set("vhost", exchange.host().name());
  view.set("type", declared.type);
  view.set("durable", declared.durable);
  view.set("auto_delete", declared.auto_delete);
  view.set("internal", declared.internal);
  view.set("arguments", to_json(declared.arguments));
  view.set("binding_count",
           exchange.is_default() ? exchange.host().queues().size() : exchange.bindings().size());
  describe_policies(view, exchange.policies());
  view.set_message_stats(exchange.meter, true);
}

void describe(View& view, Queue& queue, const Call& call) {
  const engine::QueueDeclaration declared = queue.declaration();
  view.set("name", declared.name);
  view.set("vhost", queue.host().name());
  view.set("type", queue.type());
  view.set("durable", declared.durable);
  view.set("auto_delete", declared.auto_delete);
  view.set("exclusive", declared.exclusive);
  view.set("serves_bus", queue.serves_bus());
  view.set("arguments", to_json(declared.arguments));
  view.set("node", call.server().node.name);
  view.set("state", "running");
  view.set("consumers", queue.consumer_count());
  view.set("message_bytes_ready", queue.index().ready().body_bytes);
  view.set("messages_parked", queue.count(Part::parked));
  view.set("messages_delayed", queue.count(Part::delayed));
  view.set("messages_behind", queue.count_behind());
  describe_policies(view, queue.policies());
  if (view.wants("effective_policy_definition")) {
    view.set("effective_policy_definition", to_json(queue.policies().definition().view()));
  }
  if (queue.owner() != nullptr && view.wants("owner_pid_details")) {
    const engine::ConnectionDetails owner = queue.owner()->connection().details();
    view.set("owner_pid_details", json::object{{"name", owner.name},
                                               {"peer_host", owner.peer_host},
                                               {"peer_port", owner.peer_port}});
  }
  queue.count_messages();
  view.set_lengths(queue.meter);
  view.set_message_stats(queue.meter);
}

template <typename Map>
Result<> list(const CallRef& call, const Map& (VirtualHost::*all)() const) {
  std::vector<Row> rows;
  for (VirtualHost* host : call->visible_hosts()) {
    for (const auto* each : sorted_values((host->*all)())) {
      if (is_hidden(*each)) {
        continue;
      }
      rows.push_back({each->name(), [&call = *call, all, kept = host->shared_from_this(),
                                     name = each->name()](View& view) {
                        auto* still = find_in((*kept.*all)(), name);
                        if (still != nullptr) {
                          describe(view, *still, call);
                        }
                        return still != nullptr;
                      }});
    }
  }
  return respond_with_list(call, std::move(rows));
}

}  // namespace

Result<> list_exchanges(const CallRef& call) {
  return list(call, &VirtualHost::exchanges);
}

Result<> list_queues(const CallRef& call) {
  return list(call, &VirtualHost::queues);
}

Result<> show_exchange(const CallRef& call) {
  Exchange* exchange = call->host().find_exchange(call->exchange_parameter("name").value());
  if (exchange == nullptr) {
    return not_found();
  }
  return respond_with_one(call, [&](View& view) { describe(view, *exchange, *call); });
}

Result<> show_queue(const CallRef& call) {
  Queue* queue = call->host().find_queue(call->parameter("name").value());
  if (queue == nullptr) {
    return not_found();
  }
  return respond_with_one(call, [&](View& view) {
    describe(view, *queue, *call);
    json::array consumers;
    for (const engine::Consumer& consumer : queue->consumers()) {
      consumers.push_back(describe_consumer(consumer, *call));
    }
    view.set("consumer_details", std::move(consumers));
  });
}

Result<> put_destination(const CallRef& call) {
  const Kind kind = call->route().kind == definitions::queues ? Kind::queue : Kind::exchange;
  const Bytes name = call->parameter("name").value();
  WAYBILL_TRY(call->user().check(Right::configure, call->host(), kind, name));
  if (call->host().find(kind, name) == nullptr) {
    WAYBILL_TRY(engine::check_name(kind, name, false));
  }
  const std::string arguments = Form(call->body).table("arguments");
  WAYBILL_TRY(call->host().check_argument_rights(call->user(), kind, name, Table(arguments)));
  return put_item(call);
}

Result<> delete_exchange(const CallRef& call) {
  const Bytes name = call->exchange_parameter("name").value();
  const auto if_unused = call->query_flag("if-unused");
  WAYBILL_TRY(call->user().check(Right::configure, call->host(), Kind::exchange, name));
  WAYBILL_TRY(if_unused);
  WAYBILL_TRY(call->host().check_exchange_deletion(name, *if_unused));
  return delete_item(call);
}

Result<> delete_queue(const CallRef& call) {
  const auto queue = queue_for(*call, Right::configure);
  const auto if_unused = call->query_flag("if-unused");
  const auto if_empty = call->query_flag("if-empty");
  WAYBILL_TRY(queue);
  WAYBILL_TRY(if_unused);
  WAYBILL_TRY(if_empty);
  WAYBILL_TRY((*queue)->check_deletion(*if_unused, *if_empty));
  if ((*queue)->owner() != nullptr || (*queue)->is_kept()) {  // a client's, and no definition
    if (call->query_flag("dry_run") != false) {
      return fail(Errc::malformed, "this queue is a client's, so deleting it has no dry run");
    }
    call->host().remove(**queue, call->user().name);
    call->commit(204);
    return {};
  }
  return delete_item(call);
}

Result<> purge_queue(const CallRef& call) {
  const auto queue = queue_for(*call, Right::read);
  WAYBILL_TRY(queue);
  (*queue)->purge(call->user().name);
  call->commit(204);
  return {};
}

}  // namespace waybill::api
