// Systems and groups. A system that does not say whether it is paused stays as it is, so that
// applying a file does not undo an operator's pause.
#include "definitions/systems.hpp"

#include "base/quantities.hpp"
#include "base/time_zone.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/shelved_kind.hpp"

namespace waybill::definitions {
namespace {

class Systems : public ShelvedKind {
 public:
  Systems() : ShelvedKind("systems", "address") {}

  Item read(Form& form) const override {
    const Bytes zone = spelling(form, "time-zone", "time_zone");
    const Bytes timeout = spelling(form, "receipt-timeout", "receipt_timeout");
    Item item{{"address", form.name("address")},
              {"description", form.text("description", "")},
              {"user", form.name("user", "")},
              {"groups", read_list(form, "groups", check_plain_name)},
              {"retry", form.name("retry", "")},
              {"time_zone", form.name(zone, "")},
              {"may_command", form.flag(spelling(form, "may-command", "may_command"), false)},
              {"receipt_timeout", read_span(form, timeout, "1m", 24h)},
              {"deduplicate", read_deduplicate(form)}};
    form.check("address", check_address(text_at(item, "address")));
    form.check(zone, TimeZone::find(text_at(item, "time_zone")));
    if (form.has("paused")) {
      item["paused"] = form.flag("paused", false);
    }
    if (const json::value* given = form.find("endpoint")) {
      if (auto endpoint = read_endpoint(*given)) {
        item["endpoint"] = std::move(*endpoint);
      } else {
        take_within(form, "endpoint", endpoint.error());
      }
    }
    if (connector_rules() != nullptr) {
      connector_rules()->read(form, item);
    }
    return item;
  }

  std::vector<Reference> needs(const Item& item) const override {
    std::vector<Reference> needs = common_needs(item);
    if (item.at("user") != "") {
      needs.push_back({&users(), {{"name", item.at("user")}}, "user"});
    }
    return needs;
  }

  Result<> check(const Check& check, Item& item) const override {
    item.emplace("paused", check.current != nullptr && check.current->at("paused") == true);
    if (connector_rules() != nullptr) {
      WAYBILL_TRY(connector_rules()->check(item, check.current));
    }
    return complete_endpoint_at("endpoint", item, check.current);
  }

  Result<> check_harmless(engine::Engine& engine, const Item& item) const override {
    return check_bus_queue_is_empty(engine, text_at(item, "address"));
  }

  void put(engine::Engine& engine, const Item& item) const override {
    ShelvedKind::put(engine, item);
    engine.find_host(engine::bus_host)->open_bus_queue(text_at(item, "address"));
  }

  void remove(engine::Engine& engine, const Item& item, Bytes user) const override {
    ShelvedKind::remove(engine, item, user);
    engine.find_host(engine::bus_host)->close_bus_queue(text_at(item, "address"), user);
  }

  void hide_secrets(Item& item) const override {
    if (json::value* endpoint = item.if_contains("endpoint")) {
      hide_endpoint_secrets(endpoint->as_object());
    }
    if (connector_rules() != nullptr) {
      connector_rules()->hide_secrets(item);
    }
  }
};

Result<> check_member(Bytes pattern) {
  return pattern.starts_with(group_prefix)
             ? fail(Errc::malformed, "a group cannot be a member of a group")
             : check_systems_pattern(pattern);
}

class Groups : public ShelvedKind {
 public:
  Groups() : ShelvedKind("groups", "name") {}

  Item read(Form& form) const override {
    Item item{{"name", form.name("name")},
              {"description", form.text("description", "")},
              {"members", read_list(form, "members", check_member)}};
    form.check("name", check_plain_name(text_at(item, "name")));
    return item;
  }
};

void take_connectors(const Item& item, System& system) {
  if (const json::value* recipient = item.if_contains("recipient")) {
    system.recipient = recipient->as_object();
  }
  if (const json::value* sources = item.if_contains("sources")) {
    system.sources = sources->as_array();
  }
  if (const json::value* publication = item.if_contains("publication")) {
    system.publication = publication->as_object();
    if (!system.endpoint && system.recipient.empty() && publication->at("push") == true) {
      system.endpoint = endpoint_of(system.publication);
      system.endpoint->url = url_below(system.endpoint->url, "/messages");
    }
  }
}

}  // namespace

const ConnectorRules*& connector_rules() {
  static const ConnectorRules* rules = nullptr;
  return rules;
}

std::string url_below(Bytes url, Bytes path) {
  const size_t end = std::min(url.find_first_of("?#"), url.size());
  const Bytes start = url.substr(0, end);
  return fmt::format("{}{}{}", start.substr(0, start.find_last_not_of('/') + 1), path,
                     url.substr(end));
}

const Kind& systems() {
  static const Systems kind;
  return kind;
}

const Kind& groups() {
  static const Groups kind;
  return kind;
}

std::vector<System> all_systems(engine::Engine& engine) {
  std::vector<System> all;
  systems().list(engine, nullptr, [&](const Item& item) {
    const auto text = [&](Bytes key) { return std::string(text_at(item, key)); };
    all.push_back({.address = text("address"),
                   .user = text("user"),
                   .groups = texts_at(item, "groups"),
                   .retry = text("retry"),
                   .time_zone = text("time_zone"),
                   .receipt_timeout = parse_duration(text("receipt_timeout")).value(),
                   .deduplicate = deduplicate_of(item),
                   .may_command = item.at("may_command").as_bool(),
                   .is_paused = item.at("paused").as_bool()});
    if (const json::value* endpoint = item.if_contains("endpoint")) {
      all.back().endpoint = endpoint_of(endpoint->as_object());
    }
    take_connectors(item, all.back());
  });
  return all;
}

std::vector<Group> all_groups(engine::Engine& engine) {
  std::vector<Group> all;
  groups().list(engine, nullptr, [&](const Item& item) {
    all.push_back({std::string(text_at(item, "name")), texts_at(item, "members")});
  });
  return all;
}

}  // namespace waybill::definitions
