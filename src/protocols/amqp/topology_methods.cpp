#include "protocols/amqp/topology_methods.hpp"

namespace waybill::amqp {
namespace {

using Kind = engine::Destination::Kind;

// RabbitMQ drops these from the names of queues and exchanges.
std::string without_line_ends(Bytes name) {
  std::string cleaned(name);
  std::erase_if(cleaned, [](char letter) { return letter == '\n' || letter == '\r'; });
  return cleaned;
}

}  // namespace

Result<> TopologyMethods::take(Method method, MethodFields& fields) {
  fields.big<uint16_t>();  // each of them starts with a reserved field
  switch (method) {
    case Method::exchange_declare:
      return declare_exchange(fields);
    case Method::exchange_delete:
      return delete_exchange(fields);
    case Method::queue_declare:
      return declare_queue(fields);
    case Method::queue_purge:
      return purge_queue(fields);
    case Method::queue_delete:
      return delete_queue(fields);
    case Method::exchange_bind:
    case Method::exchange_unbind:
    case Method::queue_bind:
    case Method::queue_unbind:
      return change_binding(method, fields);
    default:
      return fail(Errc::command_invalid, "unimplemented method");
  }
}

MethodWriter TopologyMethods::reply(Method method, bool stored) {
  if (stored) {
    // Even if another client made the change, that may have been a moment ago.
    engine::Context& context = client_.context();
    client_.await_definitions();
    wire_.hold_until(client_.has_all_promised() ? context.definitions_ticket
                                                : context.store.journal().demand_sync());
  }
  return wire_.method(channel_, ok(method));
}

Result<std::string> TopologyMethods::queue_name(Bytes given) const {
  if (given.empty() && last_queue_.empty()) {
    return fail(Errc::not_found, "no previously declared queue");
  }
  return given.empty() ? last_queue_ : without_line_ends(given);
}

Result<engine::Queue*> TopologyMethods::find_queue(Bytes name) const {
  const auto meant = queue_name(name);
  WAYBILL_TRY(meant);
  return host_.queue_to_read(*meant, client_);
}

Result<> TopologyMethods::declare_exchange(MethodFields& fields) {
  const std::string name = without_line_ends(fields.short_string());
  const Bytes type = fields.short_string();
  const auto [passive, durable, auto_delete, internal, no_wait] = fields.flags<5>();
  const Table arguments = fields.table();
  WAYBILL_TRY(fields.finish());
  if (passive && name.empty()) {
    return fail(Errc::access_refused, "operation not permitted on the default exchange");
  }
  auto exchange = passive ? host_.exchange(name)
                          : host_.declare_exchange(
                                {name, type, durable, auto_delete, internal, arguments}, &client_);
  WAYBILL_TRY(exchange);
  if (!no_wait) {
    reply(Method::exchange_declare, (*exchange)->is_stored());
  }
  return {};
}

Result<> TopologyMethods::delete_exchange(MethodFields& fields) {
  const std::string name = without_line_ends(fields.short_string());
  const auto [if_unused, no_wait] = fields.flags<2>();
  WAYBILL_TRY(fields.finish());
  WAYBILL_TRY(host_.delete_exchange(name, &client_, if_unused));
  if (!no_wait) {
    reply(Method::exchange_delete, true);
  }
  return {};
}

Result<> TopologyMethods::declare_queue(MethodFields& fields) {
  std::string name = without_line_ends(fields.short_string());
  const auto [passive, durable, exclusive, auto_delete, no_wait] = fields.flags<5>();
  const Table arguments = fields.table();
  WAYBILL_TRY(fields.finish());

  // A responder declares a reply address to learn whether the requester is still there.
  const bool is_reply_address = name.starts_with(reply_queue);
  const bool server_named = name.empty() && !passive;
  if (server_named) {
    name = "amq.gen-" + client_.request_token();
  }
  Result<engine::Queue*> queue = nullptr;
  if (is_reply_address && name != reply_queue) {
    queue = host_.queue(name, nullptr);
  } else if (!is_reply_address) {
    queue = passive ? host_.queue(name, &client_)
                    : host_.declare_queue({name, durable, exclusive, auto_delete, arguments},
                                          &client_, server_named);
  }
  WAYBILL_TRY(queue);
  const auto census = is_reply_address ? engine::Census{0, 1} : (*queue)->take_census(client_);
  WAYBILL_TRY(census);
  if (!is_reply_address) {
    last_queue_ = name;
  }
  if (!no_wait) {
    reply(Method::queue_declare, !is_reply_address && (*queue)->is_stored())
        .short_string(name)
        .count(census->messages)
        .count(census->consumers);
  }
  return {};
}

Result<> TopologyMethods::purge_queue(MethodFields& fields) {
  const Bytes name = fields.short_string();
  const auto [no_wait] = fields.flags<1>();
  WAYBILL_TRY(fields.finish());
  auto queue = find_queue(name);
  WAYBILL_TRY(queue);
  const auto count = (*queue)->purge_for(client_);
  WAYBILL_TRY(count);
  if (!no_wait) {
    if ((*queue)->is_stored()) {
      wire_.hold_until_synced();
    }
    reply(Method::queue_purge, false).count(*count);
  }
  return {};
}

Result<> TopologyMethods::delete_queue(MethodFields& fields) {
  const auto name = queue_name(fields.short_string());
  const auto [if_unused, if_empty, no_wait] = fields.flags<3>();
  WAYBILL_TRY(fields.finish());
  WAYBILL_TRY(name);
  auto count = host_.delete_queue(*name, &client_, if_unused, if_empty);
  WAYBILL_TRY(count);
  if (!no_wait) {
    reply(Method::queue_delete, true).count(*count);
  }
  return {};
}

Result<> TopologyMethods::change_binding(Method method, MethodFields& fields) {
  const bool to_queue = method == Method::queue_bind || method == Method::queue_unbind;
  const Bytes given = fields.short_string();
  const std::string source = without_line_ends(fields.short_string());
  Bytes key = fields.short_string();
  const bool no_wait = method != Method::queue_unbind && fields.flags<1>()[0];
  const Table arguments = fields.table();
  WAYBILL_TRY(fields.finish());
  const auto destination = to_queue ? queue_name(given) : without_line_ends(given);
  WAYBILL_TRY(destination);
  if (to_queue && given.empty() && key.empty()) {
    key = last_queue_;
  }
  if (to_queue && destination->starts_with(reply_queue)) {
    return fail(Errc::access_refused,
                "cannot bind or unbind to a volatile (direct reply-to) queue");
  }
  const engine::BindingDeclaration binding{source, to_queue ? Kind::queue : Kind::exchange,
                                           *destination, key, arguments};
  const bool binds = method == Method::queue_bind || method == Method::exchange_bind;
  auto stored = binds ? host_.bind(binding, &client_) : host_.unbind(binding, &client_);
  WAYBILL_TRY(stored);
  if (!no_wait) {
    reply(method, *stored);
  }
  return {};
}

}  // namespace waybill::amqp
