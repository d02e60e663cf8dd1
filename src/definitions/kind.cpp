#include "definitions/kind.hpp"

#include "definitions/alerting.hpp"
#include "definitions/schedules.hpp"

namespace waybill::definitions {

std::string Kind::label(const Item& item) const {
  std::string label;
  for (const Bytes field : identity_) {
    const json::value& value = item.at(field);
    if (value != "" && value != json::object()) {
      label += label.empty() ? "" : " ";
      label += value.is_string() ? std::string(value.get_string()) : serialize_json(value);
    }
  }
  return label;
}

// Limits come last, so that a document may bring more queues than its own limit allows.
std::span<const Kind* const> all_kinds() {
  static const std::array kinds{&vhosts(),
                                &users(),
                                &permissions(),
                                &topic_permissions(),
                                &retry_policies(),
                                &policies(),
                                &operator_policies(),
                                &exchanges(),
                                &queues(),
                                &bindings(),
                                &hooks(),
                                &error_codes(),
                                &groups(),
                                &systems(),
                                &routes(),
                                &buckets(),
                                &schedules(),
                                &telegram_bots(),
                                &alert_receivers(),
                                &alert_rules(),
                                &vhost_limits()};
  return kinds;
}

const Kind* find_kind(Bytes name) {
  const auto found = std::ranges::find(all_kinds(), name, &Kind::name);
  return found != all_kinds().end() ? *found : nullptr;
}

void list(const Kind& kind, engine::Engine& engine, std::optional<Bytes> host,
          const Kind::Visitor& visit) {
  if (!kind.is_in_host()) {
    if (!host) {
      kind.list(engine, nullptr, visit);
    }
    return;
  }
  const auto visit_lasting = [&](Item item) {
    const json::value* name = item.if_contains("user");
    if (name == nullptr || !engine.users().find(name->get_string())->temporary) {
      visit(std::move(item));
    }
  };
  for (const auto& [name, each] : engine.hosts()) {
    if (!host || host == name) {
      kind.list(engine, each.get(), visit_lasting);
    }
  }
}

}  // namespace waybill::definitions
