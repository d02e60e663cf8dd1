#include "fakes/fake_machine.hpp"

namespace waybill::fakes {

FakeMachine::FakeMachine(uint64_t seed, EventSink& events) : chance(seed), events_(events) {
  clock.set(std::chrono::sys_days(std::chrono::year(2030) / 1 / 1), 0s);
}

Result<> FakeMachine::start() {
  kill();
  workers_ = std::make_unique<FakeWorkers>();
  auto opened = engine::Engine::open({clock, *workers_, disk, catalog}, limits, settings, events_);
  WAYBILL_TRY(opened);
  WAYBILL_TRY((*opened)->recover());
  engine_ = std::move(*opened);
  return {};
}

void FakeMachine::kill() {
  engine_.reset();
  workers_.reset();
}

bool FakeMachine::stop() {
  engine_->begin_stop();
  while (!engine_->close()) {
    workers_->step_all();
    turn(1ms);
  }
  const bool clean = store().journal().is_at_rest();
  kill();
  return clean;
}

void FakeMachine::turn(Duration passed) {
  clock.advance(passed);
  clock.run_due_timers();
  engine_->end_turn();
}

void FakeMachine::settle() {
  for (bool busy = true; busy;) {
    busy = engine_->end_turn();
    busy |= workers_->step_all();
  }
}

}  // namespace waybill::fakes
