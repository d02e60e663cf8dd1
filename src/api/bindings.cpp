// Bindings, with those of the default exchange that every queue has.
#include "api/handlers.hpp"
#include "api/view.hpp"
#include "storage/format.hpp"

namespace waybill::api {
namespace {

using definitions::Item;
using Kind = engine::Destination::Kind;

// A copy, which is far cheaper than its JSON: of 10,000, a page needs only a few.
struct Found {
  static Found of(const engine::Binding& binding) {
    return {binding.source.host().name(), binding.source.name(), binding.destination.kind(),
            binding.destination.name(),   binding.key,           binding.arguments};
  }
  static Found by_default(const engine::Destination& queue) {
    return {queue.host().name(), "", Kind::queue, queue.name(), queue.name()};
  }

  Item item() const {
    return {{"source", source},
            {"vhost", host},
            {"destination", destination},
            {"destination_type", kind == Kind::queue ? "queue" : "exchange"},
            {"routing_key", key},
            {"arguments", to_json(Table(arguments))}};
  }

  std::string host;
  std::string source;
  Kind kind;
  std::string destination;
  std::string key;
  std::string arguments;
};

// Tells the bindings between two things apart, in a path.
std::string properties_key(const Item& binding) {
  const Bytes key = text_at(binding, "routing_key");
  const std::string arguments = definitions::arguments_of(binding);
  if (arguments.empty()) {
    return key.empty() ? "~" : percent_encode(key);
  }
  return fmt::format("{}~{:x}", percent_encode(key), storage::checksum(arguments));
}

// What the path says, with an empty key and no arguments.
engine::BindingDeclaration declaration_of(const Call& call) {
  const auto queue = call.parameter("queue");
  return {call.exchange_parameter("source").value_or(""), queue ? Kind::queue : Kind::exchange,
          queue ? *queue : call.exchange_parameter("exchange").value_or("")};
}

void describe(View& view, const Item& binding) {
  view.set_all(binding);
  if (view.wants("properties_key")) {
    view.set("properties_key", properties_key(binding));
  }
}

void add_from(std::vector<Found>& found, const engine::Exchange& source) {
  if (source.is_default()) {
    for (const engine::Queue* queue : sorted_values(source.host().queues())) {
      if (!is_hidden(*queue)) {
        found.push_back(Found::by_default(*queue));
      }
    }
  }
  for (const auto& [key, binding] : source.bindings()) {
    found.push_back(Found::of(*binding));
  }
}

// Those that the path's parameters pick.
Result<std::vector<Found>> select_bindings(const Call& call) {
  std::vector<Found> found;
  const auto source = call.exchange_parameter("source");
  if (call.parameter("queue") || call.parameter("exchange")) {
    const engine::BindingDeclaration named = declaration_of(call);
    const engine::Destination* destination = call.host().find(named.kind, named.destination);
    if (destination == nullptr) {
      return source ? Result<std::vector<Found>>() : not_found();
    }
    if (named.kind == Kind::queue) {
      found.push_back(Found::by_default(*destination));
    }
    for (const engine::Binding& binding : destination->incoming) {
      found.push_back(Found::of(binding));
    }
    std::erase_if(found, [&](const Found& one) { return source && one.source != *source; });
    return found;
  }
  if (source && call.host().find_exchange(*source) == nullptr) {
    return not_found();
  }
  for (const engine::VirtualHost* host : call.visible_hosts()) {
    for (const engine::Exchange* exchange : sorted_values(host->exchanges())) {
      if (source.value_or(exchange->name()) == exchange->name()) {
        add_from(found, *exchange);
      }
    }
  }
  return found;
}

// Clients differ on whether they encode the key once more for the path.
Result<Item> find_one(const Call& call) {
  auto all = select_bindings(call);
  WAYBILL_TRY(all);
  const Bytes asked = call.parameter("props").value();
  for (const std::string& key : {std::string(asked), percent_encode(asked)}) {
    const auto key_of = [](const Found& one) { return properties_key(one.item()); };
    if (const auto found = std::ranges::find(*all, key, key_of); found != all->end()) {
      return found->item();
    }
  }
  return not_found();
}

Result<> check_change(const Call& call, Bytes key) {
  engine::BindingDeclaration named = declaration_of(call);
  named.key = key;
  WAYBILL_TRY(call.host().check_binding_rights(call.user(), named));
  WAYBILL_TRY(call.host().check_bindable(named, nullptr));
  const bool exist = call.host().find_exchange(named.source) != nullptr &&
                     call.host().find(named.kind, named.destination) != nullptr;
  return exist ? Result<>() : not_found();
}

}  // namespace

Result<> list_bindings(const CallRef& call) {
  auto all = select_bindings(*call);
  WAYBILL_TRY(all);
  std::vector<Row> rows;
  rows.reserve(all->size());
  const auto kept = std::make_shared<const std::vector<Found>>(std::move(*all));
  for (const Found& binding : *kept) {
    const auto fill = [kept, &binding](View& view) {
      describe(view, binding.item());
      return true;
    };
    rows.push_back({binding.destination, fill, {binding.key}});
  }
  return respond_with_list(call, std::move(rows));
}

Result<> show_binding(const CallRef& call) {
  auto binding = find_one(*call);
  WAYBILL_TRY(binding);
  return respond_with_one(call, [&](View& view) { describe(view, *binding); });
}

Result<> add_binding(const CallRef& call) {
  WAYBILL_TRY(check_change(*call, Form(call->body).text("routing_key", "")));
  const engine::BindingDeclaration named = declaration_of(*call);
  auto binding =
      call->read_item(definitions::bindings(),
                      {{"vhost", call->host().name()},
                       {"source", named.source},
                       {"destination", named.destination},
                       {"destination_type", named.kind == Kind::queue ? "queue" : "exchange"}});
  WAYBILL_TRY(binding);
  call->response_headers.emplace_back("Location",
                                      fmt::format("{}/{}", percent_encode(named.destination),
                                                  percent_encode(properties_key(*binding))));
  call->edit({.wanted = {{&definitions::bindings(), std::move(*binding)}}});
  return {};
}

Result<> delete_binding(const CallRef& call) {
  auto binding = find_one(*call);
  WAYBILL_TRY(check_change(*call, binding ? text_at(*binding, "routing_key") : ""));
  WAYBILL_TRY(binding);
  call->edit({.unwanted = {{&definitions::bindings(), std::move(*binding)}}});
  return {};
}

}  // namespace waybill::api
