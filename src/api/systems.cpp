// The bus's systems and routes, with how their deliveries are going.
#include "api/call.hpp"
#include "api/handlers.hpp"
#include "api/schedules.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/schedules.hpp"
#include "link/roster.hpp"

namespace waybill::api {
namespace {

using definitions::Item;

constexpr std::array<Bytes, 5> count_names{"messages_ready", "messages_unacknowledged",
                                           "messages_behind", "messages_delayed",
                                           "messages_parked"};
using SystemCounts = std::array<uint64_t, count_names.size()>;

SystemCounts counts_of(const engine::Queue& queue) {
  return {queue.count_ready(), queue.count_unacknowledged(), queue.count_behind(),
          queue.count(Part::delayed), queue.count(Part::parked)};
}

void add_counts(Item& item, const SystemCounts& counts) {
  for (size_t index = 0; index < counts.size(); ++index) {
    item[count_names.at(index)] = counts.at(index);
  }
}

json::value describe(const std::optional<bus::Progress>& progress) {
  if (!progress) {
    return nullptr;
  }
  return {{"parallel", progress->parallel},
          {"in_flight", progress->in_flight},
          {"response_time", progress->response_time.count()},
          {"last_delivery", time_or_null(progress->last_delivery)},
          {"unreachable_since", time_or_null(progress->unreachable_since)},
          {"cause", progress->cause},
          {"probes", progress->probes},
          {"next_probe", time_or_null(progress->next_probe)}};
}

void add_to_system(const Server& server, Item& item) {
  bus::Bus& bus = server.bus();
  const bus::System& system = *bus.directory().find_system(text_at(item, "address"));
  const auto progress = bus.progress_of(system.address);
  Bytes state = system.is_called() ? "push" : "pull";
  if (const auto health = server.roster->describe(system.address);
      health && health->at("link").at("state") != "none") {
    item["link"] = health->at("link");
    state = health->at("link").at("state") == "up" ? "adapter" : "unreachable";
  }
  if (system.is_paused || (progress && progress->unreachable_since)) {
    state = system.is_paused ? "paused" : "unreachable";
  }
  item["state"] = state;
  item["member_of"] = to_json(system.groups);
  add_counts(item, counts_of(*system.queue));
  item["delivery"] = describe(progress);
  item["connectors"] = bus.connectors != nullptr ? bus.connectors->describe(system) : json::array();
}

void add_to_route(bus::Bus& bus, Item& item) {
  json::array queues;
  SystemCounts total{};
  for (const engine::Queue* queue : definitions::open_queues_of_route(bus.engine(), item)) {
    const SystemCounts counts = counts_of(*queue);
    std::ranges::transform(total, counts, total.begin(), std::plus());
    Item described{{"name", queue->name()}};
    add_counts(described, counts);
    described["delivery"] = describe(bus.progress_of(queue->name()));
    queues.push_back(std::move(described));
  }
  add_counts(item, total);
  item["queues"] = std::move(queues);
}

void add_to_group(bus::Bus& bus, Item& item) {
  const std::string pattern = fmt::format("group:{}", text_at(item, "name"));
  item["size"] = bus.directory().find_systems({&pattern, 1}).size();
}

Result<> set_paused(Call& call, bool is_paused) {
  auto system =
      definitions::systems().find(call.engine(), {{"address", call.parameter("address").value()}});
  if (!system) {
    return not_found();
  }
  (*system)["paused"] = is_paused;
  call.edit({.wanted = {{&definitions::systems(), std::move(*system)}}}, 204);
  return {};
}

}  // namespace

void add_progress(const Call& call, const definitions::Kind& kind, Item& item) {
  add_alerting_progress(call, kind, item);
  if (&kind == &definitions::systems()) {
    add_to_system(call.server(), item);
  } else if (&kind == &definitions::routes()) {
    add_to_route(call.server().bus(), item);
  } else if (&kind == &definitions::groups()) {
    add_to_group(call.server().bus(), item);
  } else if (&kind == &definitions::schedules()) {
    add_to_schedule(call.server(), item);
  }
}

void add_undefined_groups(const Call& call, std::vector<Item>& groups) {
  std::map<std::string, Item> all;
  for (Item& group : groups) {
    group["defined"] = true;
    const std::string name(text_at(group, "name"));
    all[name] = std::move(group);
  }
  for (const bus::System& system : call.server().bus().directory().systems()) {
    for (const std::string& name : system.groups) {
      if (Item& group = all[name]; group.empty()) {
        group = {{"name", name}, {"members", json::array()}, {"defined", false}};
        add_to_group(call.server().bus(), group);
      }
    }
  }
  groups.clear();
  for (auto& [name, group] : all) {
    groups.push_back(std::move(group));
  }
}

void remove_progress(json::value& item) {
  if (json::object* fields = item.if_object()) {
    for (const Bytes name : count_names) {
      fields->erase(name);
    }
    for (const Bytes name :
         {"state", "member_of", "delivery", "connectors", "link", "queues", "size", "defined"}) {
      fields->erase(name);
    }
  }
}

Result<> pause_system(const CallRef& call) {
  return set_paused(*call, true);
}

Result<> resume_system(const CallRef& call) {
  return set_paused(*call, false);
}

}  // namespace waybill::api
