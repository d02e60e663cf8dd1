// What a set of address settings becomes: a policy, its retry policy, and its way for dead letters.
#include <algorithm>

#include "base/containers.hpp"
#include "migration/topology.hpp"

namespace waybill::migration {

int64_t Topology::number(const Settings& settings, Bytes name, int64_t fallback) {
  const Element* setting = find_in(settings, name);
  return setting != nullptr ? findings_.number(*setting, setting->text, fallback) : fallback;
}

bool Topology::flag(const Settings& settings, Bytes name) {
  const Element* setting = find_in(settings, name);
  return setting != nullptr && findings_.flag(*setting, setting->text);
}

json::object Topology::policy_for(const Settings& settings) {
  const auto named = [&](Bytes name) {
    const Element* setting = find_in(settings, name);
    return setting != nullptr && !setting->text.empty() ? setting : nullptr;
  };
  json::object policy{{"retry", retry_policy_for(settings)}};
  if (named("dead-letter-address") != nullptr || named("expiry-address") != nullptr) {
    policy["dead-letter-exchange"] =
        dead_letter_exchange_for(named("dead-letter-address"), named("expiry-address"));
  }
  if (const int64_t ttl = number(settings, "expiry-delay", -1); ttl > 0) {
    policy["message-ttl"] = ttl;
    findings_.leave_out(*named("expiry-delay"), "a message's own longer time to live",
                        "expiry-delay has become message-ttl, and the shorter of the two applies");
  }
  if (flag(settings, "enable-ingress-timestamp")) {
    policy["ingress-timestamp"] = true;
  }
  const Element* key = named("default-last-value-key");
  const bool has_last_values =
      flag(settings, "default-last-value-queue") || flag(settings, "last-value-queue");
  if (key != nullptr || has_last_values) {
    policy["last-value-key"] = key != nullptr ? Bytes(key->text) : usual_last_value_key;
  }
  add_limits(settings, policy);
  return policy;
}

// Under PAGE, a size only says when Artemis starts to use the disk.
void Topology::add_limits(const Settings& settings, json::object& policy) {
  if (const int64_t ring = number(settings, "default-ring-size", -1); ring > 0) {
    policy["max-length"] = ring;
    return;
  }
  const Element* when_full = find_in(settings, Bytes("address-full-policy"));
  if (when_full == nullptr || when_full->text == "PAGE") {
    return;
  }
  const Element* size = find_in(settings, Bytes("max-size-bytes"));
  for (const auto& [key, limit] :
       {std::pair("max-length-bytes", size != nullptr ? findings_.size(*size, size->text) : -1),
        std::pair("max-length", number(settings, "max-size-messages", -1))}) {
    if (limit > 0) {
      policy[key] = limit;
      policy["overflow"] = "reject-publish";
    }
  }
  if (when_full->text != "FAIL") {
    findings_.leave_out(*when_full, "address-full-policy " + when_full->text,
                        "a full queue refuses a send, as under FAIL");
  }
}

std::string Topology::retry_policy_for(const Settings& settings) {
  constexpr size_t most_stages = 32;
  constexpr double longest_delay = 365.0 * 24 * 3600 * 1000;
  const int64_t attempts = number(settings, "max-delivery-attempts", 10);
  const int64_t first = std::max<int64_t>(number(settings, "redelivery-delay", 0), 0);
  const Element* multiplier = find_in(settings, Bytes("redelivery-delay-multiplier"));
  const double factor = multiplier != nullptr ? findings_.factor(*multiplier) : 1;
  const int64_t most = number(settings, "max-redelivery-delay", -1);
  const double ceiling = std::min(
      most < 0 ? 10 * static_cast<double>(first) : static_cast<double>(most), longest_delay);
  const auto in_ms = [&](double delay) {
    return std::max<int64_t>(static_cast<int64_t>(std::min(delay, ceiling)), 1);
  };
  json::array stages;
  std::string name =
      attempts < 0 ? "artemis endless" : fmt::format("artemis {} attempts", attempts);
  auto delay = static_cast<double>(first);
  for (int64_t left = attempts < 0 ? INT64_MAX : attempts - 1; left > 0; delay *= factor) {
    const bool is_last = stages.size() + 1 == most_stages ||
                         in_ms(delay) == in_ms(factor > 1 ? ceiling : 0) || factor == 1 ||
                         first == 0;
    json::object stage{{"every", fmt::format("{}ms", in_ms(delay))}};
    if (attempts >= 0 || !is_last) {
      stage["attempts"] = is_last ? left : 1;
    }
    stages.emplace_back(std::move(stage));
    left = is_last ? 0 : left - 1;
  }
  if (!stages.empty()) {
    name += fmt::format(" {}ms", in_ms(static_cast<double>(first)));
    name += stages.size() > 1 ? fmt::format(" x{} to {}ms", factor, in_ms(ceiling)) : "";
  }
  define("retry_policies", {{"name", name}, {"stages", std::move(stages)}});
  return name;
}

// A queue has one dead-letter exchange, which tells the two causes apart by a header.
std::string Topology::dead_letter_exchange_for(const Element* dead, const Element* expired) {
  const auto label = [](const Element* address) { return address ? address->text : "none"; };
  const std::string name = fmt::format("artemis.dead.{}.expired.{}", label(dead), label(expired));
  define("exchanges", {{"name", name}, {"type", "headers"}, {"internal", true}});
  for (const auto& [address, reason] :
       {std::pair(dead, "rejected"), std::pair(expired, "expired")}) {
    for (const std::string& queue : address ? queues_at(*address) : std::vector<std::string>()) {
      dead_ends_.insert(queue);
      define("bindings",
             {{"source", name},
              {"destination", queue},
              {"arguments", {{"x-match", "all-with-x"}, {"x-last-death-reason", reason}}}});
    }
  }
  return name;
}

std::vector<std::string> Topology::queues_at(const Element& address) {
  std::vector<std::string> names;
  for (const auto& [name, queue] : queues_) {
    if (queue.address == address.text || name == address.text) {
      names.push_back(name);
    }
  }
  if (names.empty()) {
    names.push_back(findings_.name(address, address.text));
    define("queues", {{"name", address.text}});
  }
  return names;
}

}  // namespace waybill::migration
