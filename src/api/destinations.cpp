// Queues and exchanges.
#include "api/handlers.hpp"
#include "api/peers.hpp"
#include "api/selections.hpp"
#include "api/surveys.hpp"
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

void describe(View& view, Exchange& exchange, const Call& call) {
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
  set_surveyed_stats(view, call, order_of(exchange.host().name(), exchange.name()), exchange.meter,
                     true);
}

void describe_owner(View& view, const Queue& queue) {
  const engine::Client* client = queue.owner();
  if (client != nullptr && client->key() == client->id() && view.wants("owner_pid_details")) {
    const engine::ConnectionDetails owner = client->connection().details();
    view.set("owner_pid_details", json::object{{"name", owner.name},
                                               {"peer_host", owner.peer_host},
                                               {"peer_port", owner.peer_port}});
  }
}

// Only the main engine describes a remote queue, and only while its journal does not answer.
void describe_home(View& view, const Queue& queue, const Server& server) {
  view.set("node",
           queue.is_remote() ? server.peers()->journal(queue.home()).node : server.node.name);
  view.set("state", queue.is_remote() ? "down" : "running");
  if (server.is_in_cluster()) {
    view.set("journal", std::to_underlying(queue.home()));
  }
}

bool is_listed(const Exchange& exchange, const Call& /*call*/) {
  return !is_hidden(exchange);
}

bool is_listed(const Queue& queue, const Call& call) {
  const engine::Homes absent = call.brief.value_or(Brief()).absent;
  return !is_hidden(queue) &&
         (!queue.is_remote() || (absent >> std::to_underlying(queue.home()) & 1) != 0);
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
  describe_home(view, queue, call.server());
  view.set("consumers", queue.consumer_count());
  view.set("message_bytes_ready", queue.index().ready().body_bytes);
  view.set("messages_parked", queue.count(Part::parked));
  view.set("messages_delayed", queue.count(Part::delayed));
  view.set("messages_behind", queue.count_behind());
  describe_policies(view, queue.policies());
  if (view.wants("effective_policy_definition")) {
    view.set("effective_policy_definition", to_json(queue.policies().definition().view()));
  }
  describe_owner(view, queue);
  queue.count_messages();
  view.set_lengths(queue.meter);
  view.set_message_stats(queue.meter);
}

template <typename Map>
Result<> list(const CallRef& call, const Map& (VirtualHost::*all)() const) {
  std::vector<Row> rows;
  for (VirtualHost* host : call->visible_hosts()) {
    for (const auto* each : sorted_values((host->*all)())) {
      if (!is_listed(*each, *call)) {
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
      if (call->brief) {
        rows.back().order = order_of(host->name(), each->name());
      }
    }
  }
  return respond_with_list(call, std::move(rows));
}

}  // namespace

json::object survey_exchanges(Call& call) {
  json::object survey;
  const auto wanted = call.exchange_parameter("name");
  for (const VirtualHost* host : call.visible_hosts()) {
    for (const auto& [name, exchange] : host->exchanges()) {
      if (wanted.value_or(name) == name) {
        survey_meter(survey, call, order_of(host->name(), name), exchange->meter, true);
      }
    }
  }
  return survey;
}

json::object survey_queue(Call& call) {
  json::object survey = survey_consumers(call);
  Queue* queue = call.host().find_queue(call.parameter("name").value());
  if (const auto selection = Selection::of(call); selection && queue != nullptr) {
    View view(*selection);
    queue->is_remote() ? describe_owner(view, *queue) : describe(view, *queue, call);
    survey[queue->is_remote() ? "owner" : "queue"] = view.take();
  }
  return survey;
}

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
    const json::object& survey = call->surveyed();
    survey.contains("queue") ? view.set_all(object_in(survey, "queue"))
                             : describe(view, *queue, *call);
    view.set_all(object_in(survey, "owner"));
    view.set("consumer_details", consumers_in(survey));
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
  const bool is_definition = (*queue)->owner_key() == 0 && !(*queue)->is_kept();
  const bool is_real = call->query_flag("dry_run") == false;
  if (!is_definition && !is_real) {
    return fail(Errc::malformed, "this queue is a client's, so deleting it has no dry run");
  }
  // At its home in a cluster, no message can come between the check and the deletion.
  if (is_definition && !(is_real && call->brief)) {
    return delete_item(call);
  }
  const definitions::Item identity{{"vhost", call->host().name()}, {"name", (*queue)->name()}};
  if (!is_definition || call->meets_conditions(definitions::queues(), identity)) {
    call->host().remove(**queue, call->user().name);
    call->commit(204);
  }
  return {};
}

Result<> purge_queue(const CallRef& call) {
  const auto queue = queue_for(*call, Right::read);
  WAYBILL_TRY(queue);
  (*queue)->purge(call->user().name);
  call->commit(204);
  return {};
}

}  // namespace waybill::api
