#include "engine/policy.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/queue_settings.hpp"

namespace waybill::engine {
namespace {

// An operator's policy may have the first four.
constexpr size_t limit_count = 4;
constexpr auto keys = std::to_array<Bytes>(
    {"max-length", "max-length-bytes", "message-ttl", "expires", "overflow", "dead-letter-exchange",
     "dead-letter-routing-key", "alternate-exchange", "retry", "consumer-timeout", "deduplicate",
     "ingress-timestamp", "last-value-key"});

// The argument that a key stands for.
std::string argument_for(Bytes key, Bytes prefix) {
  return fmt::format("{}{}", prefix, key == "retry" && !prefix.empty() ? "retry-policy" : key);
}

// RabbitMQ's keys that change nothing here. They are accepted so that its definitions import.
bool is_ignored(Bytes key) {
  constexpr std::array<Bytes, 13> prefixes{"ha-",
                                           "federation-",
                                           "queue-",
                                           "delivery-limit",
                                           "dead-letter-strategy",
                                           "max-in-memory-",
                                           "max-age",
                                           "stream-",
                                           "consumer-",
                                           "target-group-size",
                                           "initial-cluster-size",
                                           "delayed-retry-",
                                           "member-placement-"};
  return key != "consumer-timeout" &&
         std::ranges::any_of(prefixes, [&](Bytes prefix) { return key.starts_with(prefix); });
}

bool applies(const Policy& policy, Bytes name, Bytes type) {
  return (policy.apply_to == "all" || type.ends_with(policy.apply_to)) &&
         policy.pattern.matches(name);
}

PolicyRef best(const Policies::Map& policies, Bytes name, Bytes type) {
  PolicyRef chosen;
  for (const auto& [policy_name, policy] : policies) {
    if ((!chosen || policy->priority > chosen->priority) && applies(*policy, name, type)) {
      chosen = policy;
    }
  }
  return chosen;
}

TableWriter merge(Table first, Table second, Bytes prefix) {
  TableWriter merged(first);
  for (Field field : second) {
    const std::string name = argument_for(field.name, prefix);
    field.name = name;
    const auto present = first.find(name);
    if (!present || (field.integer() && field.integer() < present->integer())) {
      merged = TableWriter(merged.view(), {name});
      merged.add(field);
    }
  }
  return merged;
}

Table definition_of(const PolicyRef& policy) {
  return Table(policy ? Bytes(policy->definition) : Bytes());
}

}  // namespace

Result<> check_apply_to(Bytes apply_to, bool by_operator) {
  constexpr std::array<Bytes, 6> kinds{"all",           "queues",  "classic_queues",
                                       "quorum_queues", "streams", "exchanges"};
  if (std::ranges::count(kinds, apply_to) == 0 || (by_operator && apply_to == "exchanges")) {
    return fail(Errc::malformed, "must be all, queues, classic_queues, quorum_queues{}",
                by_operator ? "" : " or exchanges");
  }
  return {};
}

Result<> check_policy_definition(Table definition, bool by_operator) {
  constexpr int most_settings = 64;
  if (definition.empty() || std::ranges::distance(definition) > most_settings) {
    return fail(Errc::malformed, "must have from 1 to {} settings", most_settings);
  }
  const std::span allowed(keys.data(), by_operator ? limit_count : keys.size());
  for (Field field : definition) {
    const Bytes key = field.name;
    if (is_ignored(key) && key.size() < UINT8_MAX / 2) {
      continue;
    }
    if (std::ranges::count(allowed, key) == 0) {
      return fail(Errc::malformed, "'{}' is not a setting of {} policy; the nearest is '{}'", key,
                  by_operator ? "an operator's" : "a", nearest(key, allowed));
    }
    const std::string argument =
        key == "alternate-exchange" ? "x-dead-letter-exchange" : argument_for(key, "x-");
    field.name = argument;
    if (auto checked = check_queue_value(field, key); !checked) {
      checked.error().field = fmt::format("/{}", key);
      return checked;
    }
  }
  return {};
}

TableWriter AppliedPolicies::definition() const {
  return merge(definition_of(ordinary), definition_of(by_operator), "");
}

TableWriter AppliedPolicies::over(Table arguments, Bytes prefix) const {
  return merge(arguments, definition().view(), prefix);
}

AppliedPolicies Policies::select(Bytes name, Bytes type) const {
  return {best(ordinary_, name, type),
          type == "exchanges" ? nullptr : best(by_operator_, name, type)};
}

}  // namespace waybill::engine
