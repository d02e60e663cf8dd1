#include "bus/directory.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace waybill::bus {

bool fits(Bytes pattern, Bytes text) {
  size_t star = pattern.find('*');
  if (star == Bytes::npos) {
    return pattern == text;
  }
  if (!text.starts_with(pattern.substr(0, star))) {
    return false;
  }
  text.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  while ((star = pattern.find('*')) != Bytes::npos) {
    const size_t found = text.find(pattern.substr(0, star));
    if (found == Bytes::npos) {
      return false;
    }
    text.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

json::object describe_code(const definitions::CatalogueEntry& entry) {
  return {{"code", entry.code},
          {"text", {{"en", entry.english}, {"ru", entry.russian}}},
          {"retry", entry.can_retry_help}};
}

bool System::is_named_by(Bytes pattern) const {
  if (pattern.starts_with(definitions::group_prefix)) {
    const Bytes name = pattern.substr(definitions::group_prefix.size());
    return std::ranges::any_of(groups, [&](Bytes group) { return fits(name, group); });
  }
  return fits(pattern, address);
}

bool System::is_among(std::span<const std::string> patterns) const {
  return std::ranges::any_of(patterns, [&](Bytes pattern) { return is_named_by(pattern); });
}

Directory::Directory(engine::Engine& engine, const Settings& settings, const Directory* previous)
    : codes_(definitions::catalogue(engine)) {
  add_systems(engine, settings);
  add_routes(engine, previous);
  if (const auto* host = engine.find_host(engine::bus_host);
      host != nullptr && !engine.context().settings.is_edge) {
    add_route_queues(*host);
  }
}

void Directory::add_systems(engine::Engine& engine, const Settings& settings) {
  const std::vector<definitions::Group> groups = definitions::all_groups(engine);
  for (definitions::System& defined : definitions::all_systems(engine)) {
    System& system = systems_.emplace_back(std::move(defined), settings.time_zone);
    if (!system.time_zone.empty()) {
      system.zone = TimeZone::find(system.time_zone).value_or(system.zone);
    }
    system.queue = engine.find_host(engine::bus_host)->find_queue(system.address);
    for (const definitions::Group& group : groups) {
      const auto names_it = [&](Bytes member) { return fits(member, system.address); };
      if (std::ranges::any_of(group.members, names_it) &&
          std::ranges::count(system.groups, group.name) == 0) {
        system.groups.push_back(group.name);
      }
    }
  }
  for (const System& system : systems_) {
    by_address_[system.address] = &system;
  }
}

void Directory::add_routes(engine::Engine& engine, const Directory* previous) {
  definitions::routes().list(engine, nullptr, [&](const definitions::Item& item) {
    const std::string text = serialize_json(item);
    auto& compiled = compiled_[text];
    if (previous != nullptr && previous->compiled_.contains(text)) {
      compiled = previous->compiled_.at(text);
    } else {
      compiled = std::make_shared<definitions::Route>(definitions::route_of(item));
    }
    routes_.push_back({compiled});
  });
  for (Route& route : routes_) {
    resolve(route);
    for (Leg& leg : route.legs) {
      if (!leg.defined->queue.empty()) {
        leg.queue = engine.find_host(engine::bus_host)->find_queue(leg.defined->queue);
        legs_[leg.defined->queue] = &leg;
      }
    }
  }
}

void Directory::add_route_queues(const engine::VirtualHost& host) {
  for (const auto& [name, queue] : host.queues()) {
    if (!queue->serves_bus() || !name.starts_with(route_queue_prefix)) {
      continue;
    }
    route_queues_.push_back(queue.get());
    const Bytes rest = Bytes(name).substr(route_queue_prefix.size());
    for (Route& route : legs_.contains(name) ? std::span<Route>() : routes_) {
      if (route.defined->name == rest.substr(0, rest.find(':'))) {
        route.left_over.push_back(queue.get());
      }
    }
  }
}

void Directory::resolve(Route& route) const {
  for (const definitions::Route::Leg& defined : route.defined->legs) {
    route.legs.push_back({&route, &defined});
  }
  // A system that several legs name belongs to the last.
  std::unordered_set<const System*> taken;
  for (Leg& leg : route.legs | std::views::reverse) {
    leg.recipients = find_systems(leg.defined->to);
    if (route.legs.size() > 1) {
      std::erase_if(leg.recipients, [&](const System* one) { return !taken.insert(one).second; });
    }
  }
}

const Route* Directory::find_route(Bytes name) const {
  const auto found = std::ranges::find(
      routes_, name, [](const Route& route) { return Bytes(route.defined->name); });
  return found != routes_.end() ? &*found : nullptr;
}

Systems Directory::find_systems(std::span<const std::string> patterns) const {
  const auto is_address = [](Bytes pattern) {
    return !pattern.contains('*') && !pattern.starts_with(definitions::group_prefix);
  };
  Systems found;
  if (std::ranges::all_of(patterns, is_address)) {
    for (const std::string& address : patterns) {
      if (const System* system = find_system(address)) {
        found.push_back(system);
      }
    }
    std::ranges::sort(found);  // as they lie in `systems_`
    found.erase(std::ranges::unique(found).begin(), found.end());
    return found;
  }
  for (const System& system : systems_) {
    if (system.is_among(patterns)) {
      found.push_back(&system);
    }
  }
  return found;
}

const definitions::CatalogueEntry* Directory::find_code(Bytes code) const {
  const auto found = std::ranges::find(codes_, code, &definitions::CatalogueEntry::code);
  return found != codes_.end() ? &*found : nullptr;
}

}  // namespace waybill::bus
