// Any kind of definition, one item at a time. The path's parameters are fields of its identity.
#include "api/handlers.hpp"
#include "api/view.hpp"
#include "bus/calls.hpp"

namespace waybill::api {
namespace {

using definitions::Item;

Item identity_in_path(const Call& call) {
  Item identity;
  for (const auto& [name, value] : call.parameters()) {
    identity[name] = value;
  }
  return identity;
}

// Those that agree with the path, however much of the identity that has.
Result<std::vector<Item>> select_items(const Call& call, const definitions::Kind& kind) {
  const auto user = call.parameter("user");
  if (user && !call.engine().users().find(*user)) {
    return not_found();
  }
  std::vector<Item> items;
  const Item identity = identity_in_path(call);
  if (identity.size() == kind.identity().size()) {
    if (auto item = kind.find(call.engine(), identity)) {
      kind.hide_secrets(*item);
      add_progress(call, kind, *item);
      items.push_back(std::move(*item));
    }
    return items;
  }
  for (engine::VirtualHost* host :
       kind.is_in_host() ? call.visible_hosts() : std::vector<engine::VirtualHost*>{nullptr}) {
    kind.list(call.engine(), host, [&](Item item) {
      if (!user || text_at(item, "user") == user) {
        kind.hide_secrets(item);
        add_progress(call, kind, item);
        items.push_back(std::move(item));
      }
    });
  }
  return items;
}

Result<std::vector<Item>> select_some(const Call& call) {
  auto items = select_items(call, call.route().kind());
  return items && items->empty() ? not_found() : items;
}

std::vector<std::string> aliases_of(const Item& item) {
  std::vector<std::string> aliases;
  if (item.contains("member_of")) {
    aliases = texts_at(item, "member_of");
  }
  if (item.contains("description")) {
    aliases.emplace_back(text_at(item, "description"));
  }
  return aliases;
}

Result<> respond_with_items(const CallRef& call, Result<std::vector<Item>> items) {
  WAYBILL_TRY(items);
  const definitions::Kind& kind = call->route().kind();
  std::vector<Row> rows;
  for (Item& item : *items) {
    const std::string label = kind.label(item);
    std::vector<std::string> aliases = aliases_of(item);
    rows.push_back(row_of(std::move(item)));
    rows.back().aliases = std::move(aliases);
    if (kind.identity().size() == 1) {
      rows.back().name = label;
    }
  }
  return respond_with_list(call, std::move(rows));
}

Result<> put(Call& call, unsigned if_added, bool is_strict = false) {
  const definitions::Kind& kind = call.route().kind();
  auto item = call.read_item(kind, identity_in_path(call), is_strict);
  WAYBILL_TRY(item);
  call.edit({.wanted = {{&kind, std::move(*item)}}}, if_added);
  return {};
}

}  // namespace

Result<> list_items(const CallRef& call) {
  return respond_with_items(call, select_items(*call, call->route().kind()));
}

Result<> list_groups(const CallRef& call) {
  const auto wants_all = call->query_flag("all");
  WAYBILL_TRY(wants_all);
  auto items = select_items(*call, definitions::groups());
  WAYBILL_TRY(items);
  if (*wants_all) {
    add_undefined_groups(*call, *items);
  }
  return respond_with_items(call, std::move(items));
}

Result<> list_error_codes(const CallRef& call) {
  const auto wants_all = call->query_flag("built_in");
  WAYBILL_TRY(wants_all);
  if (!*wants_all) {
    return list_items(call);
  }
  call->respond(200, bus::catalogue_json(call->engine()));
  return {};
}

Result<> show_items(const CallRef& call) {
  return respond_with_items(call, select_some(*call));
}

Result<> show_item(const CallRef& call) {
  auto items = select_some(*call);
  WAYBILL_TRY(items);
  call->tag(call->route().kind(), identity_in_path(*call));
  return respond_with_one(call, [&](View& view) { view.set_all(items->front()); });
}

Result<> put_item(const CallRef& call) {
  return put(*call, 201);
}

// No tool made for RabbitMQ sends these, so a key that is unknown is a slip.
Result<> put_bus_item(const CallRef& call) {
  remove_progress(call->body);
  return put(*call, 201, true);
}

Result<> put_limit(const CallRef& call) {
  return put(*call, 204);
}

Result<> delete_item(const CallRef& call) {
  auto items = select_some(*call);
  WAYBILL_TRY(items);
  definitions::Request request;
  for (Item& item : *items) {
    request.unwanted.push_back({&call->route().kind(), std::move(item)});
  }
  call->edit(std::move(request));
  return {};
}

// As in RabbitMQ, whoever makes a virtual host may use it.
Result<> put_host(const CallRef& call) {
  auto host = call->read_item(definitions::vhosts(), identity_in_path(*call));
  WAYBILL_TRY(host);
  definitions::Request request{.wanted = {{&definitions::vhosts(), *host}}};
  if (call->engine().find_host(text_at(*host, "name")) == nullptr) {
    request.wanted.push_back({&definitions::permissions(),
                              {{"user", call->user().name},
                               {"vhost", host->at("name")},
                               {"configure", ".*"},
                               {"write", ".*"},
                               {"read", ".*"}}});
  }
  call->edit(std::move(request));
  return {};
}

Result<> list_limits(const CallRef& call) {
  std::vector<Row> rows;
  for (const engine::VirtualHost* host : call->visible_hosts()) {
    json::object limits;
    for (const auto& [name, value] : host->settings().limits) {
      limits[name] = value;
    }
    if (!limits.empty()) {
      rows.push_back(row_of({{"vhost", host->name()}, {"value", limits}}));
    }
  }
  return respond_with_list(call, std::move(rows));
}

}  // namespace waybill::api
