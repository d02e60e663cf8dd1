// What all who send or take messages over HTTP share: their visits, and the answers that wait for
// the disk. The engine's thread only.
#pragma once

#include <list>

#include "engine/engine.hpp"

namespace waybill::bus {

class Visit;

class Desk {
 public:
  explicit Desk(engine::Engine& engine) : engine_(engine) {}

  engine::Engine& engine() const { return engine_; }

  // Once all that has been done so far is on disk.
  void when_synced(std::function<void()> action);
  // Once every engine of a cluster also has the definitions as they are.
  void when_defined(std::function<void()> action);
  void end_turn();

  std::map<std::string, std::shared_ptr<Visit>, std::less<>> visits;  // by receipt

 private:
  engine::Engine& engine_;
  std::list<std::pair<storage::Ticket, std::function<void()>>> unsynced_;
  std::list<std::pair<engine::Promise, std::function<void()>>> unshared_;
};

}  // namespace waybill::bus
