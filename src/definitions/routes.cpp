// Routes. Where a queue that holds messages loses its leg by an edit, it stays open, and the bus
// closes it once it has drained it.
#include "definitions/routes.hpp"

#include <set>

#include "base/quantities.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/route_parts.hpp"
#include "definitions/shelved_kind.hpp"

namespace waybill::definitions {
namespace {

std::string queue_name(const Item& item, Bytes recipient = {}) {
  return fmt::format("route:{}{}{}", text_at(item, "name"), recipient.empty() ? "" : ":",
                     recipient);
}

Bytes address_of(const json::value& recipient) {
  return recipient.is_string() ? recipient.get_string() : recipient.at("address").as_string();
}

// A text, unless it has steps of its own.
Result<json::value> read_recipient(const json::value& value, const Item& route) {
  if (!value.is_object()) {
    const auto address = as_text(value);
    WAYBILL_TRY(address);
    WAYBILL_TRY(check_systems_pattern(*address));
    return json::value(*address);
  }
  Form form(value);
  const std::string address = form.name("address");
  form.check("address", check_systems_pattern(address));
  json::array steps = read_steps(form);
  if (!steps.empty() && queue_name(route, address).size() > UINT8_MAX) {
    form.complain("address", "and the route's name are too long together to name a queue");
  }
  WAYBILL_TRY(form.finish(true));
  return steps.empty() ? json::value(address)
                       : json::object{{"address", address}, {"steps", std::move(steps)}};
}

json::array read_recipients(Form& form, const Item& route) {
  json::array recipients;
  const json::value* to = form.find("to");
  if (to == nullptr || *to == json::array()) {
    form.complain("to", "must name at least one recipient");
    return recipients;
  }
  std::set<std::string> with_steps;
  for (const json::value& value : one_or_many(*to)) {
    auto recipient = read_recipient(value, route);
    if (recipient && recipient->is_object() && !with_steps.emplace(address_of(*recipient)).second) {
      recipient = fail(Errc::malformed, "'{}' has steps of its own twice; put them in one list",
                       address_of(*recipient));
    }
    if (!recipient) {
      take_within(form, "to", fault_in_list(*to, recipients.size(), recipient.error()));
      break;
    }
    recipients.push_back(std::move(*recipient));
  }
  return recipients;
}

// The endpoint of each `call` step, by its pointer.
template <typename Object>
std::vector<std::pair<std::string, Object*>> calls_in(Object& item) {
  std::vector<std::pair<std::string, Object*>> calls;
  const auto add = [&](auto& steps, const std::string& owner) {
    for (size_t index = 0; index < steps.size(); ++index) {
      if (auto* call = steps[index].as_object().if_contains("call")) {
        calls.emplace_back(fmt::format("{}/steps/{}/call", owner, index), &call->as_object());
      }
    }
  };
  add(item.at("steps").as_array(), "");
  for (size_t index = 0; auto& recipient : item.at("to").as_array()) {
    if (recipient.is_object()) {
      add(recipient.at("steps").as_array(), fmt::format("/to/{}", index));
    }
    ++index;
  }
  return calls;
}

class Routes : public ShelvedKind {
 public:
  Routes() : ShelvedKind("routes", "name") {}

  Item read(Form& form) const override {
    Item item{{"name", form.name("name")}, {"description", form.text("description", "")}};
    form.check("name", check_plain_name(text_at(item, "name")));
    if (text_at(item, "name").contains(':')) {
      form.complain("name", "cannot have a colon");
    }
    item["when"] = read_conditions(form);
    json::array recipients = read_recipients(form, item);
    item["to"] = std::move(recipients);
    item["steps"] = read_steps(form);
    const Bytes size_key = spelling(form, "max-size", "max_size");
    item["max_size"] = form.text(size_key, "");
    if (item["max_size"] != "") {
      form.check(size_key, parse_size(text_at(item, "max_size")));
    }
    item["retry"] = form.name("retry", "");
    item["deduplicate"] = read_deduplicate(form);
    return item;
  }

  std::vector<Reference> needs(const Item& item) const override {
    std::vector<Reference> needs = common_needs(item);
    for (const json::value& recipient : item.at("to").as_array()) {
      if (is_one_address(address_of(recipient))) {
        needs.push_back({&systems(), {{"address", address_of(recipient)}}, "to"});
      }
    }
    return needs;
  }

  // Two calls of one URL may have different secrets, so the one in the same place comes first.
  Result<> check(const Check& check, Item& item) const override {
    const auto before =
        check.current != nullptr ? calls_in(*check.current) : decltype(calls_in(*check.current))();
    for (const auto& [pointer, call] : calls_in(item)) {
      std::vector<const json::object*> earlier;
      for (const auto& [place, one] : before) {
        earlier.insert(place == pointer ? earlier.begin() : earlier.end(), one);
      }
      if (auto completed = complete_endpoint(*call, earlier); !completed) {
        completed.error().field.insert(0, pointer);
        return completed;
      }
    }
    return {};
  }

  Result<> check_harmless(engine::Engine& engine, const Item& item) const override {
    for (const engine::Queue* queue : open_queues_of_route(engine, item)) {
      WAYBILL_TRY(check_bus_queue_is_empty(engine, queue->name()));
    }
    return {};
  }

  void put(engine::Engine& engine, const Item& item) const override {
    ShelvedKind::put(engine, item);
    engine::VirtualHost& host = *engine.find_host(engine::bus_host);
    const std::vector<std::string> needed = queues_of_route(item);
    for (const std::string& name : needed) {
      host.open_bus_queue(name);
    }
    for (const engine::Queue* queue : open_queues_of_route(engine, item)) {
      if (queue->count_all() == 0 && std::ranges::count(needed, queue->name()) == 0) {
        host.close_bus_queue(std::string(queue->name()), {});
      }
    }
  }

  void remove(engine::Engine& engine, const Item& item, Bytes user) const override {
    ShelvedKind::remove(engine, item, user);
    for (const engine::Queue* queue : open_queues_of_route(engine, item)) {
      // One that has messages may have another route's too. The bus closes it when it is empty.
      if (queue->count_all() == 0) {
        queue->host().close_bus_queue(std::string(queue->name()), user);
      }
    }
  }

  void hide_secrets(Item& item) const override {
    for (const auto& [pointer, call] : calls_in(item)) {
      hide_endpoint_secrets(*call);
    }
  }
};

}  // namespace

const Kind& routes() {
  static const Routes kind;
  return kind;
}

std::vector<std::string> queues_of_route(const Item& item) {
  std::vector<std::string> names;
  if (!item.at("steps").as_array().empty()) {
    names.push_back(queue_name(item));
  }
  for (const json::value& recipient : item.at("to").as_array()) {
    if (recipient.is_object()) {
      names.push_back(queue_name(item, address_of(recipient)));
    }
  }
  return names;
}

std::vector<const engine::Queue*> open_queues_of_route(engine::Engine& engine, const Item& item) {
  const std::string own = queue_name(item);
  std::vector<const engine::Queue*> found;
  const auto& queues = engine.find_host(engine::bus_host)->bus_queues();
  if (const auto place = queues.find(own); place != queues.end()) {
    found.push_back(place->second);
  }
  const std::string prefix = own + ':';
  for (auto place = queues.lower_bound(prefix);
       place != queues.end() && place->first.starts_with(prefix); ++place) {
    found.push_back(place->second);
  }
  return found;
}

Route route_of(const Item& item) {
  Route route{.name = std::string(text_at(item, "name")),
              .when = conditions_of(item.at("when").as_object()),
              .legs = {{.steps = steps_of(item.at("steps").as_array())}},
              .retry = std::string(text_at(item, "retry")),
              .deduplicate = deduplicate_of(item)};
  if (item.at("max_size") != "") {
    route.max_size = parse_size(text_at(item, "max_size")).value();
  }
  if (!route.legs.front().steps.empty()) {
    route.legs.front().queue = queue_name(item);
  }
  for (const json::value& recipient : item.at("to").as_array()) {
    const std::string address(address_of(recipient));
    if (recipient.is_string()) {
      route.legs.front().to.push_back(address);
      continue;
    }
    Route::Leg leg{queue_name(item, address), {address}, route.legs.front().steps};
    std::ranges::move(steps_of(recipient.at("steps").as_array()), std::back_inserter(leg.steps));
    route.legs.push_back(std::move(leg));
  }
  return route;
}

}  // namespace waybill::definitions
