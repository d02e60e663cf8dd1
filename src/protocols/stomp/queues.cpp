#include "protocols/stomp/queues.hpp"

#include <xxhash.h>

#include "base/text.hpp"
#include "engine/equivalence.hpp"
#include "protocols/jms/subscription.hpp"

namespace waybill::stomp {
namespace {

using engine::Right;
constexpr auto a_queue = engine::Destination::Kind::queue;

enum class Type : uint8_t { text, integer, flag };

struct Argument {
  Bytes name;
  Type type;
};

constexpr std::array arguments{
    Argument{"x-dead-letter-exchange", Type::text},
    Argument{"x-dead-letter-routing-key", Type::text},
    Argument{"x-overflow", Type::text},
    Argument{"x-queue-type", Type::text},
    Argument{"x-retry-policy", Type::text},
    Argument{"x-deduplicate", Type::text},
    Argument{"x-last-value-key", Type::text},
    Argument{"x-expires", Type::integer},
    Argument{"x-message-ttl", Type::integer},
    Argument{"x-max-length", Type::integer},
    Argument{"x-max-length-bytes", Type::integer},
    Argument{"x-max-priority", Type::integer},
    Argument{"x-consumer-timeout", Type::integer},
    Argument{"x-single-active-consumer", Type::flag},
    Argument{"x-ingress-timestamp", Type::flag},
};

Result<TableWriter> arguments_in(const Frame& frame) {
  TableWriter table;
  for (const auto& [name, type] : arguments) {
    const auto value = frame.find(name);
    if (!value) {
      continue;
    }
    if (type == Type::text) {
      table.text(name, *value);
    } else if (type == Type::flag) {
      auto flag = frame.flag(name, false);
      WAYBILL_TRY(flag);
      table.flag(name, *flag);
    } else if (const auto number = parse_number<int64_t>(*value)) {
      table.integer(name, *number);
    } else {
      return invalid_header(name, *value, "a whole number");
    }
  }
  return table;
}

// `usual` holds where the frame is silent. A queue that exists needs no right to configure it, and
// only the arguments that the frame gives must agree with it.
Result<engine::Queue*> find_or_declare(Wire& wire, const engine::QueueDeclaration& usual,
                                       const Frame& frame) {
  engine::Client& client = wire.client();
  auto given = arguments_in(frame);
  WAYBILL_TRY(given);
  if (engine::Queue* queue = client.host().find_queue(usual.name)) {
    WAYBILL_TRY(queue->check_access(&client));
    for (const Field& argument : given->view()) {
      // All types are the same queue, and the bus's have their terms from their systems.
      if (argument.name != "x-queue-type" && !queue->serves_bus()) {
        WAYBILL_TRY(engine::check_same_argument(*queue, argument.name,
                                                queue->declaration().arguments, given->view()));
      }
    }
    return queue;
  }
  WAYBILL_TRY(jms::check_queue_name(usual.name));
  auto durable = frame.flag("durable", usual.durable);
  auto exclusive = frame.flag("exclusive", usual.exclusive);
  auto auto_delete = frame.flag("auto-delete", usual.auto_delete);
  WAYBILL_TRY(durable);
  WAYBILL_TRY(exclusive);
  WAYBILL_TRY(auto_delete);
  return client.host().declare_queue(
      {usual.name, *durable, *exclusive, *auto_delete, given->view()}, &client, false);
}

// A durable subscription must find its queue again, under a name that is not too long.
Result<std::string> private_name(const engine::Client& client, const Destination& destination,
                                 const Frame& frame) {
  constexpr Bytes prefix = "stomp-subscription-";
  if (!is_marked_durable(frame)) {
    return fmt::format("{}{}", prefix, client.request_token());
  }
  const auto id = frame.find("id");
  if (!id) {
    return fail(Errc::command_invalid, "header 'id' is required for durable subscriptions");
  }
  const TableWriter parts = TableWriter().text(destination.exchange, "").text(destination.key, *id);
  const XXH128_hash_t hash = XXH3_128bits(parts.bytes().data(), parts.bytes().size());
  return fmt::format("{}{:016x}{:016x}", prefix, hash.high64, hash.low64);
}

Result<engine::Queue*> bound_queue(Wire& wire, const Destination& destination, Bytes selector,
                                   const Frame& frame) {
  engine::Client& client = wire.client();
  auto name = named_subscription(wire, frame);
  WAYBILL_TRY(name);
  const bool is_named = !name->empty();
  const Bytes chosen = frame.find("x-queue-name").value_or("");
  if (!is_named) {
    name = chosen.empty() ? private_name(client, destination, frame) : std::string(chosen);
    WAYBILL_TRY(name);
  }
  auto no_local = frame.flag("activemq.noLocal", false);
  WAYBILL_TRY(no_local);
  const bool durable = is_named || is_marked_durable(frame);
  const TableWriter narrowing = jms::binding_arguments(
      wire, {.selector = std::string(selector), .is_durable = is_named, .no_local = *no_local});
  const std::string pattern = destination.pattern();
  // All that can refuse the binding comes first, so that a refusal leaves no queue behind.
  const engine::BindingDeclaration binding{destination.exchange, a_queue, *name, pattern,
                                           narrowing.view()};
  WAYBILL_TRY(client.check(Right::read, a_queue, *name));
  WAYBILL_TRY(client.host().check_bindable(binding, &client));
  WAYBILL_TRY(client.host().exchange(destination.exchange));
  auto queue = find_or_declare(wire,
                               {.name = *name,
                                .durable = durable,
                                .exclusive = !durable && chosen.empty(),
                                .auto_delete = !is_named},
                               frame);
  WAYBILL_TRY(queue);
  WAYBILL_TRY(jms::bind_in_place(wire, binding, !is_named && !chosen.empty()));
  return queue;
}

}  // namespace

Result<> declare_if_missing(Wire& wire, Bytes name, const Frame& frame) {
  engine::Client& client = wire.client();
  if (client.host().find_queue(name) == nullptr) {
    WAYBILL_TRY(client.check(Right::write, engine::Destination::Kind::exchange, ""));
    auto queue = find_or_declare(wire, {.name = name, .durable = true}, frame);
    WAYBILL_TRY(queue);
    wire.owe_sync((*queue)->is_stored());
  }
  return {};
}

Result<engine::Queue*> queue_to_subscribe(Wire& wire, const Destination& destination,
                                          Bytes selector, const Frame& frame) {
  if (!destination.is_queue()) {
    return bound_queue(wire, destination, selector, frame);
  }
  if (destination.kind == Destination::Kind::known_queue) {
    return wire.client().host().queue_to_read(destination.key, wire.client());
  }
  WAYBILL_TRY(wire.client().check(Right::read, a_queue, destination.key));
  auto queue = find_or_declare(wire, {.name = destination.key, .durable = true}, frame);
  WAYBILL_TRY(queue);
  WAYBILL_TRY(jms::bind_to_feed(wire, destination));
  return queue;
}

Result<engine::Queue*> declare_temporary(Wire& wire) {
  const std::string name = "amq.gen-" + wire.client().request_token();
  WAYBILL_TRY(wire.client().check(Right::read, a_queue, name));
  return wire.client().host().declare_queue({.name = name, .exclusive = true, .auto_delete = true},
                                            &wire.client(), true);
}

bool is_marked_durable(const Frame& frame) {
  return is_true(frame.find("durable").value_or("")) || is_true(frame.get(Header::persistent));
}

Result<std::string> named_subscription(const Wire& wire, const Frame& frame) {
  for (const Bytes header :
       {"durable-subscriber-name", "durable-subscription-name", "activemq.subscriptionName"}) {
    if (const auto name = frame.find(header)) {
      if (wire.client_id().empty()) {
        return fail(Errc::command_invalid, "header '{}' needs a 'client-id' on CONNECT", header);
      }
      return jms::subscription_queue(wire.client_id(), *name);
    }
  }
  return std::string();
}

}  // namespace waybill::stomp
