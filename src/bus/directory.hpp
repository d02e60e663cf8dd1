// The bus's definitions at one moment, in the form that is quick to ask. The engine's thread only.
#pragma once

#include "bus/settings.hpp"
#include "definitions/error_codes.hpp"
#include "definitions/routes.hpp"
#include "definitions/systems.hpp"

namespace waybill::bus {

inline constexpr Bytes route_queue_prefix = "route:";

// `*` stands for any text.
bool fits(Bytes pattern, Bytes text);

inline bool is_call(const definitions::Route::Step& step) {
  return std::holds_alternative<definitions::Endpoint>(step.action);
}

// With its texts, as callers and adapters get it.
json::object describe_code(const definitions::CatalogueEntry& entry);

struct System : definitions::System {
  // By an address, one with `*`, or "group:NAME".
  bool is_named_by(Bytes pattern) const;
  bool is_among(std::span<const std::string> patterns) const;

  // The bus delivers its messages, rather than waiting to be asked for them.
  bool is_called() const { return endpoint || !recipient.empty(); }

  TimeZone zone;
  engine::Queue* queue = nullptr;
};

// In order of address.
using Systems = std::vector<const System*>;

struct Route;

struct Leg {
  const Route* route;
  const definitions::Route::Leg* defined;
  Systems recipients;
  engine::Queue* queue = nullptr;  // null if it has no steps
};

struct Route {
  std::shared_ptr<const definitions::Route> defined;
  std::vector<Leg> legs;
  std::vector<engine::Queue*> left_over;  // the queues of legs that it had, until they are empty
};

// Its queues are valid only while it is the bus's current one.
class Directory {
 public:
  // Routes that `previous` has compiled are not compiled again.
  Directory(engine::Engine& engine, const Settings& settings, const Directory* previous);
  Directory(const Directory&) = delete;

  std::span<const System> systems() const { return systems_; }
  const System* find_system(Bytes address) const { return find_in(by_address_, address); }
  Systems find_systems(std::span<const std::string> patterns) const;

  // In order of name.
  std::span<const Route> routes() const { return routes_; }
  const Route* find_route(Bytes name) const;
  const Leg* find_leg(Bytes queue) const { return find_in(legs_, queue); }
  // With those that are left over.
  std::span<engine::Queue* const> route_queues() const { return route_queues_; }
  // One that is not among its routes, such as a draft. `route` must then stay where it is.
  void resolve(Route& route) const;

  std::span<const definitions::CatalogueEntry> codes() const { return codes_; }
  // Null for a code that the catalogue lacks.
  const definitions::CatalogueEntry* find_code(Bytes code) const;

 private:
  void add_systems(engine::Engine& engine, const Settings& settings);
  void add_routes(engine::Engine& engine, const Directory* previous);
  void add_route_queues(const engine::VirtualHost& host);

  std::vector<System> systems_;
  TextMap<const System*> by_address_;
  std::vector<Route> routes_;
  TextMap<const Leg*> legs_;
  std::vector<engine::Queue*> route_queues_;
  TextMap<std::shared_ptr<const definitions::Route>> compiled_;  // by their texts
  std::vector<definitions::CatalogueEntry> codes_;
};

}  // namespace waybill::bus
