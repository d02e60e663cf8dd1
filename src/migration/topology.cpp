#include "migration/topology.hpp"

#include <algorithm>
#include <ranges>

#include <boost/json/serialize.hpp>

namespace waybill::migration {
namespace {

constexpr size_t most_patterns = 1000;
constexpr size_t max_policy_name = 200;

// clang-format off
constexpr auto carried_settings = std::to_array<Bytes>({
    "dead-letter-address", "expiry-address", "expiry-delay", "redelivery-delay",
    "redelivery-delay-multiplier", "max-redelivery-delay", "max-delivery-attempts",
    "enable-ingress-timestamp", "last-value-queue", "default-last-value-queue",
    "default-last-value-key", "default-ring-size", "max-size-bytes", "max-size-messages",
    "address-full-policy"});
constexpr auto carried_attributes = std::to_array<Bytes>({
    "name", "exclusive", "last-value", "last-value-key", "ring-size"});
// These values ask for what Waybill does anyway.
constexpr auto usual_values = std::to_array<std::pair<Bytes, Bytes>>({
    {"auto-create-queues", "true"}, {"auto-create-addresses", "true"},
    {"auto-create-jms-queues", "true"}, {"auto-create-jms-topics", "true"}, {"enabled", "true"},
    {"redelivery-collision-avoidance-factor", "0.0"}, {"consumers-before-dispatch", "0"}});
// clang-format on

bool asks_nothing(Bytes name, Bytes value) {
  const auto* usual = std::ranges::find(usual_values, name, &std::pair<Bytes, Bytes>::first);
  return usual != usual_values.end() ? value == usual->second
                                     : value.empty() || value == "false" || value == "-1";
}

Bytes advice_on_setting(Bytes name) {
  if (name.contains("page") || name.starts_with("message-counter")) {
    return "not needed";
  }
  if (name.starts_with("auto-create") && name.ends_with("resources")) {
    return "dead letters go to the address's own queues, and x-death names their source";
  }
  if (name.starts_with("auto-create")) {
    return "a queue is made on first use by a user with the configure right";
  }
  if (name.starts_with("auto-delete")) {
    return "a queue stays; the policy key `expires` deletes unused ones";
  }
  return name == "default-exclusive-queue" ? "only the queues in this file have been made exclusive"
                                           : "Waybill has no such setting";
}

}  // namespace

void Topology::add_address(const Element& address) {
  const std::string name = findings_.name(address, address.attribute("name"));
  for (const Element& routing : address.children) {
    if (routing.name != "anycast" && routing.name != "multicast") {
      findings_.leave_out(routing, routing.name, "it is neither anycast nor multicast");
      continue;
    }
    for (const Element& queue : routing.children) {
      add_queue(queue, name, routing.name == "multicast");
    }
    if (routing.name == "anycast" && routing.children.empty()) {
      queues_.try_emplace(name, &routing, name, false);
    }
  }
}

void Topology::add_old_queue(const Element& queue) {
  const Element* address = queue.child("address");
  const std::string name = address != nullptr ? address->text : queue.attribute("name");
  add_queue(queue, findings_.name(queue, name), name != queue.attribute("name"));
}

void Topology::add_queue(const Element& queue, const std::string& address, bool is_multicast) {
  const std::string name = findings_.name(queue, queue.attribute("name"));
  if (name.starts_with("amq.")) {
    return findings_.leave_out(queue, "queue " + name, "names that start with amq. are reserved");
  }
  const auto [at, is_new] = queues_.try_emplace(name, &queue, address, is_multicast);
  if (!is_new && at->second.element->name == "queue") {
    findings_.refuse(queue, fmt::format("repeats '{}' of {}", name, at->second.element->place));
  }
  at->second = {&queue, address, is_multicast};
  if (!is_multicast && name != address) {
    findings_.leave_out(queue, fmt::format("the way from address {} to queue {}", address, name),
                        fmt::format("producers must send to {0} or to {1}::{0}", name, address));
  }
  for (const auto& [attribute, value] : queue.attributes) {
    if (std::ranges::count(carried_attributes, attribute) == 0 && !asks_nothing(attribute, value)) {
      findings_.leave_out(queue, fmt::format("{} of queue {}", attribute, name),
                          "Waybill has no such setting");
    }
  }
  for (const Element& child : queue.children) {
    if (child.name == "filter" && !is_multicast) {
      findings_.leave_out(child, "the filter of queue " + name,
                          "a send to a queue is not filtered; give its consumers the selector");
    } else if (child.name != "filter" && child.name != "durable" && child.name != "address") {
      findings_.leave_out(child, fmt::format("{} of queue {}", child.name, name),
                          "Waybill has no such setting");
    }
  }
}

void Topology::add_settings(const Element& block) {
  const std::string pattern = findings_.name(block, block.attribute("match"));
  if (pattern.starts_with("activemq.management")) {
    return findings_.leave_out(block, "the settings of " + pattern, "management is over HTTP");
  }
  if (blocks_.size() == most_patterns) {
    return findings_.refuse(block, fmt::format("is one more than {}", most_patterns));
  }
  settings_.add(block);
  blocks_.try_emplace(pattern, &block);
  for (const Element& setting : block.children) {
    if (std::ranges::count(carried_settings, setting.name) == 0 &&
        !asks_nothing(setting.name, setting.text)) {
      findings_.leave_out(setting, fmt::format("{} of {}", setting.name, pattern),
                          advice_on_setting(setting.name));
    }
  }
}

json::object Topology::definitions() {
  define_pattern_policies();
  for (const auto& [name, queue] : queues_) {
    define_queue(name, queue);
    policy_for(settings_.of(queue.address));  // so that all dead ends are known
  }
  for (const auto& [name, queue] : queues_) {
    define_queue_policy(name, queue.address);
  }
  for (const std::string& name : std::set(dead_ends_)) {
    if (!queues_.contains(name)) {
      define_queue_policy(name, name);
    }
  }
  json::object ordered;
  for (const Bytes kind : {"queues", "exchanges", "bindings", "retry_policies", "policies"}) {
    if (defined_.contains(kind)) {
      ordered[kind] = defined_[kind];
    }
  }
  return ordered;
}

void Topology::define(Bytes kind, json::object item) {
  if (known_.insert(std::string(kind) + json::serialize(item)).second) {
    defined_.emplace(kind, json::array()).first->value().as_array().emplace_back(std::move(item));
  }
}

void Topology::define_queue(const std::string& name, const Queue& queue) {
  const Element& element = *queue.element;
  json::object arguments;
  if (findings_.flag(element, element.attribute("exclusive"),
                     flag(settings_.of(queue.address), "default-exclusive-queue"))) {
    arguments["x-single-active-consumer"] = true;
  }
  const std::string key = element.attribute("last-value-key");
  if (!key.empty() || findings_.flag(element, element.attribute("last-value"))) {
    arguments["x-last-value-key"] = key.empty() ? usual_last_value_key : key;
  }
  if (const int64_t ring = findings_.number(element, element.attribute("ring-size"), -1);
      ring > 0) {
    arguments["x-max-length"] = ring;
  }
  json::object item{{"name", name}};
  if (!arguments.empty()) {
    item["arguments"] = std::move(arguments);
  }
  if (const Element* durable = element.child("durable");
      durable != nullptr && !findings_.flag(*durable, durable->text, true)) {
    findings_.leave_out(*durable, "durable of queue " + name,
                        "it is durable, so that it is there after a restart");
  }
  define("queues", std::move(item));
  if (queue.is_multicast) {
    json::object binding{
        {"source", "amq.topic"}, {"destination", name}, {"routing_key", queue.address}};
    if (const Element* filter = element.child("filter")) {
      binding["arguments"] = json::object{{"x-selector", filter->attribute("string")}};
    }
    define("bindings", std::move(binding));
  }
}

// Only one policy applies to a queue, so each has all that its pattern inherits.
void Topology::define_pattern_policies() {
  for (const std::string& pattern : settings_.patterns()) {
    for (const auto& [weaker, unused] : pattern_policies_) {
      if (overlap(weaker, pattern) && !covers(weaker, pattern)) {
        findings_.leave_out(*blocks_.at(pattern),
                            fmt::format("the blend of {} and {}", weaker, pattern),
                            "a queue that matches both, and is not in this file, gets the second");
      }
    }
    pattern_policies_.emplace_back(pattern, policy_for(settings_.of(pattern)));
    define_policy("artemis " + pattern, expression_for(pattern), pattern_policies_.back().second,
                  pattern_policies_.size());
  }
}

// A policy goes by a queue's name, and a setting by its address.
void Topology::define_queue_policy(const std::string& name, Bytes address) {
  json::object own = policy_for(settings_.of(address));
  if (dead_ends_.contains(name)) {  // what fails there is parked
    own.erase("dead-letter-exchange");
    own.erase("message-ttl");
  }
  const auto strongest_first = std::views::reverse(pattern_policies_);
  const auto inherited = std::ranges::find_if(
      strongest_first, [&](const auto& policy) { return covers(policy.first, name); });
  if (inherited == strongest_first.end() ? !settings_.of(address).empty()
                                         : own != inherited->second) {
    define_policy("artemis queue " + name, expression_for_name(name), own,
                  pattern_policies_.size() + 1);
  }
}

void Topology::define_policy(const std::string& name, const std::string& expression,
                             const json::object& definition, size_t priority) {
  define("policies",
         {{"name", name.size() > max_policy_name ? fmt::format("artemis {}", known_.size()) : name},
          {"pattern", expression},
          {"apply-to", "queues"},
          {"priority", priority},
          {"definition", definition}});
}

}  // namespace waybill::migration
