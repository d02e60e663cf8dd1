#include "protocols/jms/subscription.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace waybill::jms {
namespace {

using engine::Right;
constexpr auto a_queue = engine::Destination::Kind::queue;

// An argument of the queues that were made for a subscription. No other is ever started afresh.
constexpr Bytes subscription_mark = "x-subscription";

std::string escape_dots(Bytes name) {
  return boost::replace_all_copy(boost::replace_all_copy(std::string(name), "\\", "\\\\"), ".",
                                 "\\.");
}

Result<std::string> queue_name_for(Wire& wire, const Subscription& subscription) {
  if (!subscription.is_durable && !subscription.is_shared) {
    return "jms-subscription-" + wire.client().request_token();
  }
  if (subscription.name.empty()) {
    return fail(Errc::command_invalid, "a durable or shared subscription needs a name");
  }
  if (!subscription.is_shared && wire.client_id().empty()) {
    return fail(Errc::command_invalid, "the durable subscription '{}' needs a client id",
                subscription.name);
  }
  return subscription_queue(subscription.is_global ? Bytes() : wire.client_id(), subscription.name,
                            subscription.is_durable);
}

bool is_made_for_subscription(const engine::Queue& queue) {
  return queue.declaration().arguments.flag(subscription_mark);
}

bool has_changed(const engine::Queue& queue, const Subscription& subscription, Table arguments) {
  return std::ranges::any_of(queue.incoming, [&](const engine::Binding& binding) {
    return binding.arguments != sorted(arguments) ||
           std::ranges::none_of(subscription.from, [&](const Destination& topic) {
             return topic.exchange == binding.source.name() && topic.pattern() == binding.key;
           });
  });
}

// All that can refuse a binding comes first, so that a refusal leaves no queue behind.
Result<> check_topic(Wire& wire, const Destination& topic, Bytes queue) {
  engine::Client& client = wire.client();
  if (topic.is_temporary() && !wire.has_temporary(topic)) {
    return fail(Errc::not_found, "this connection has no temporary topic '{}'", topic.name());
  }
  WAYBILL_TRY(
      client.host().check_bindable({topic.exchange, a_queue, queue, topic.pattern()}, &client));
  WAYBILL_TRY(client.host().exchange(topic.exchange));
  return {};
}

const engine::Queue* find_durable_queue(Wire& wire, Bytes name, bool is_global) {
  const engine::Queue* queue = wire.client().host().find_queue(
      subscription_queue(is_global ? Bytes() : wire.client_id(), name));
  return queue != nullptr && (is_made_for_subscription(*queue) || !queue->incoming.empty())
             ? queue
             : nullptr;
}

}  // namespace

std::string subscription_queue(Bytes client_id, Bytes name, bool is_durable) {
  return fmt::format("{}{}{}{}", is_durable ? "" : "nonDurable.", escape_dots(client_id),
                     client_id.empty() ? "" : ".", escape_dots(name));
}

TableWriter binding_arguments(Wire& wire, const Subscription& subscription) {
  TableWriter arguments;
  if (subscription.no_local && subscription.is_durable && !wire.client_id().empty()) {
    arguments.text(engine::narrowing::not_from, wire.client_id());
  } else if (subscription.no_local) {
    arguments.integer(engine::narrowing::not_from, static_cast<int64_t>(wire.client().key()));
  }
  if (!subscription.selector.empty()) {
    arguments.text(engine::asking::selector, subscription.selector);
  }
  return arguments;
}

std::optional<Subscription> find_durable(Wire& wire, Bytes name, bool is_global) {
  const engine::Queue* queue = find_durable_queue(wire, name, is_global);
  if (queue == nullptr || queue->incoming.empty() ||
      !wire.client().check(Right::read, a_queue, queue->name())) {
    return std::nullopt;
  }
  Subscription found{.name = std::string(name), .is_durable = true, .is_global = is_global};
  for (const engine::Binding& binding : queue->incoming) {
    found.from.push_back(
        Destination::of({.exchange = binding.source.name(), .routing_key = binding.key}));
    found.selector = Table(binding.arguments).text(engine::asking::selector);
    found.no_local = !binding.not_from.is_void();
  }
  return found;
}

Result<> unsubscribe(Wire& wire, Bytes name, bool is_global) {
  const std::string queue = subscription_queue(is_global ? Bytes() : wire.client_id(), name);
  const bool is_another = wire.client().host().find_queue(queue) != nullptr &&
                          find_durable_queue(wire, name, is_global) == nullptr;
  auto was_there = is_another ? false : wire.delete_unused_queue(queue);
  WAYBILL_TRY(was_there);
  if (!*was_there) {
    return fail(Errc::not_found, "there is no durable subscription '{}'", name);
  }
  return {};
}

Result<engine::Queue*> find_or_declare(Wire& wire, const Destination& queue) {
  engine::VirtualHost& host = wire.client().host();
  if (host.find_queue(queue.key) != nullptr || queue.kind != Destination::Kind::queue) {
    return host.queue(queue.key, nullptr);
  }
  WAYBILL_TRY(check_queue_name(queue.key));
  auto declared = host.declare_queue({.name = queue.key, .durable = true}, &wire.client(), false);
  wire.owe_sync(declared.has_value());
  return declared;
}

Result<> check_queue_name(Bytes name) {
  if (name.find_first_of("\r\n") != Bytes::npos) {  // AMQP 0-9-1 could never name it
    return fail(Errc::command_invalid, "a queue's name cannot hold a line break");
  }
  return {};
}

Result<engine::Queue*> queue_to_read(Wire& wire, const Destination& queue) {
  WAYBILL_TRY(wire.client().check(Right::read, a_queue, queue.key));
  WAYBILL_TRY(find_or_declare(wire, queue));
  WAYBILL_TRY(bind_to_feed(wire, queue));
  return wire.client().host().queue(queue.key, &wire.client());
}

Result<> bind_to_feed(Wire& wire, const Destination& queue) {
  const engine::Queue* found = wire.client().host().find_queue(queue.key);
  // One that an operator has bound, perhaps with a selector, is as it should be.
  if (!queue.feed.empty() && found != nullptr && found->incoming.empty()) {
    const Destination topic{.kind = Destination::Kind::topic, .key = queue.feed};
    WAYBILL_TRY(wire.client().host().bind({topic_exchange, a_queue, queue.key, topic.pattern()},
                                          &wire.client()));
  }
  return {};
}

Result<> bind_in_place(Wire& wire, const engine::BindingDeclaration& wanted, bool keeps_selector) {
  engine::VirtualHost& host = wire.client().host();
  auto queue = host.queue(wanted.destination, &wire.client());
  WAYBILL_TRY(queue);
  std::vector<std::string> rivals;
  for (const engine::Binding& binding : (*queue)->incoming) {
    if (binding.source.name() == wanted.source && binding.key == wanted.key &&
        binding.arguments != sorted(wanted.arguments) &&
        (!binding.selector.is_blank() || !binding.not_from.is_void() ||
         !wanted.arguments.empty())) {
      rivals.push_back(binding.arguments);
    }
  }
  if (!rivals.empty() && keeps_selector && wanted.arguments.empty()) {
    return {};
  }
  WAYBILL_TRY(host.bind(wanted, &wire.client()));
  for (const std::string& arguments : rivals) {
    WAYBILL_TRY(
        host.unbind({wanted.source, a_queue, wanted.destination, wanted.key, Table(arguments)},
                    &wire.client()));
  }
  return {};
}

Result<engine::Queue*> queue_for_topics(Wire& wire, const Subscription& subscription) {
  engine::Client& client = wire.client();
  auto name = queue_name_for(wire, subscription);
  WAYBILL_TRY(name);
  WAYBILL_TRY(client.check(Right::read, a_queue, *name));
  auto topics = subscription.from | std::views::filter(std::not_fn(&Destination::is_queue));
  for (const Destination& topic : topics) {
    WAYBILL_TRY(check_topic(wire, topic, *name));
  }
  const TableWriter arguments = binding_arguments(wire, subscription);
  if (const engine::Queue* old = client.host().find_queue(*name);
      old != nullptr && is_made_for_subscription(*old) &&
      has_changed(*old, subscription, arguments.view())) {
    auto deleted = client.host().delete_queue(*name, &client, true, false);
    if (!deleted && deleted.error().code == Errc::precondition_failed) {
      return fail(Errc::resource_locked,
                  "the subscription '{}' has a consumer, with another topic or selector",
                  subscription.name);
    }
    WAYBILL_TRY(deleted);
  }
  if (client.host().find_queue(*name) == nullptr) {
    WAYBILL_TRY(check_queue_name(*name));
    const TableWriter mark = TableWriter().flag(subscription_mark, true);
    WAYBILL_TRY(client.host().declare_queue(
        {.name = *name,
         .durable = subscription.is_durable,
         .exclusive = !subscription.is_durable && !subscription.is_shared,
         .auto_delete = !subscription.is_durable,
         .arguments = mark.view()},
        &client, false));
  }
  for (const Destination& topic : topics) {
    WAYBILL_TRY(bind_in_place(
        wire, {topic.exchange, a_queue, *name, topic.pattern(), arguments.view()}, true));
  }
  return client.host().queue(*name, &client);
}

Result<> declare_default_dead_letter_queue(Wire& wire) {
  auto queue = find_or_declare(wire, {.key = std::string(default_dead_letter_queue)});
  if (!queue && queue.error().code == Errc::pending) {
    return std::unexpected(std::move(queue.error()));
  }
  return {};
}

}  // namespace waybill::jms
