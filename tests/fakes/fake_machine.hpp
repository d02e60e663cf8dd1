// The real engine on a fake clock, disk and workers.
#pragma once

#include "engine/engine.hpp"
#include "fakes/fake_disk.hpp"
#include "fakes/fake_workers.hpp"
#include "trace/store_limits.hpp"

namespace waybill::trace {
class Store;
}

namespace waybill::fakes {

class NoEvents : public EventSink {
  void record(const Event& /*event*/) override {}
};

class FakeMachine {
 public:
  FakeMachine(uint64_t seed, EventSink& events);
  ~FakeMachine();

  // Starts an engine on whatever the disk holds. It may throw a Crash.
  Result<> start();
  // Ends the engine without a word to the disk. Its clients must have gone.
  void kill();
  // A clean stop, unless it returns false. Its clients must have gone.
  bool stop();
  void lose_power();

  bool is_running() const { return engine_ != nullptr; }
  engine::Engine& engine() { return *engine_; }
  engine::VirtualHost& host() { return *engine_->hosts().at("/"); }
  storage::Store& store() { return engine_->context().store; }
  FakeWorkers& workers() { return *workers_; }
  trace::Store& trace();

  // Lets time pass and ends a turn, but runs no worker.
  void turn(Duration passed = {});
  // Runs workers and turns until nothing is left to do at this moment.
  void settle();

  Chance chance;
  Clock clock;
  FakeDisk disk{chance};
  FakeCatalog catalog{disk};
  storage::Limits limits;
  engine::Settings settings;
  // With these, a real trace store hears the events too.
  std::optional<trace::StoreLimits> trace_limits;
  FakeDisk trace_disk{chance};

  // What the next start runs on.
  struct Places {
    storage::Disk* journal;
    storage::Disk* trace;
    storage::Catalog* catalog;
  };
  Places places{&disk, &trace_disk, &catalog};

 private:
  struct Tracing;

  bool end_turn();

  EventSink& events_;
  std::unique_ptr<Tracing> tracing_;
  std::unique_ptr<FakeWorkers> workers_;
  std::unique_ptr<engine::Engine> engine_;
};

}  // namespace waybill::fakes
