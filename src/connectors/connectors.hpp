// The connectors of a hub or an adapter. They follow the definitions of its systems. The engine's
// thread only.
#pragma once

#include "bus/bus.hpp"
#include "connectors/settings.hpp"

namespace waybill::connectors {

class Feed;
class Rules;

// Checks the `recipient`, `sources` and `publication` among these keys of a system, as applying
// them would. An error's `field` points at what is at fault. It needs no bus.
Result<> check_connectors(const json::object& system, const Settings& local);

class Connectors final : bus::ConnectorPort {
 public:
  // Before any system is defined, and before the bus starts.
  Connectors(bus::Bus& bus, Settings settings);
  ~Connectors() override;

  // After the bus's. The first starts the sources. Returns whether it has given the engine work.
  bool end_turn();

  // For each: {role: recipient|source, kind, name, state: starting|ok|waiting|failing, cause,
  // since, last_success}. A source has {sent, refused, last_refusal} too.
  json::array describe(const bus::System& system) const override;
  // {publication: {state: up|down|none, cause}, system: {state: up|down|unknown, cause}}
  json::object describe_publication(const bus::System& system) const override;

 private:
  std::pair<std::unique_ptr<bus::Recipient>, definitions::Pace> make_recipient(
      const bus::System& system) override;
  bool restart_sources(Bytes address) override;

  void follow_definitions();

  bus::Bus& bus_;
  const Settings settings_;
  const std::unique_ptr<Rules> rules_;
  std::optional<uint64_t> version_;  // of the definitions
  bool has_worked_ = false;
  std::map<std::string, std::vector<std::unique_ptr<Feed>>, std::less<>> feeds_;  // by system
};

}  // namespace waybill::connectors
