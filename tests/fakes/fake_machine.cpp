#include "fakes/fake_machine.hpp"

#include "trace/store.hpp"

namespace waybill::fakes {

struct FakeMachine::Tracing : EventSink {
  Tracing(FakeMachine& machine, const trace::StoreLimits& limits)
      : store(machine.clock, machine.workers(), *machine.places.trace, limits),
        other(machine.events_) {
    wants_contents = other.wants_contents;
  }

  void attach(storage::Journal& journal) override { store.attach(journal); }
  void record(const Event& event) override {
    other.record(event);
    store.record(event);
  }
  bool is_behind() const override { return store.is_behind(); }

  trace::Store store;
  EventSink& other;
};

FakeMachine::FakeMachine(uint64_t seed, EventSink& events) : chance(seed), events_(events) {
  clock.set(std::chrono::sys_days(std::chrono::year(2030) / 1 / 1), 0s);
}

FakeMachine::~FakeMachine() = default;

trace::Store& FakeMachine::trace() {
  return tracing_->store;
}

Result<> FakeMachine::start() {
  kill();
  workers_ = std::make_unique<FakeWorkers>();
  if (trace_limits) {
    tracing_ = std::make_unique<Tracing>(*this, *trace_limits);
    WAYBILL_TRY(trace().open());
  }
  auto opened = engine::Engine::open({clock, *workers_, *places.journal, *places.catalog}, limits,
                                     settings, tracing_ ? *tracing_ : events_);
  WAYBILL_TRY(opened);
  WAYBILL_TRY((*opened)->recover());
  engine_ = std::move(*opened);
  return {};
}

void FakeMachine::kill() {
  engine_.reset();
  workers_.reset();
  tracing_.reset();
}

void FakeMachine::lose_power() {
  disk.lose_power();
  trace_disk.lose_power();
}

bool FakeMachine::end_turn() {
  const bool has_more = engine_->end_turn();
  if (tracing_) {
    trace().end_turn();
  }
  return has_more;
}

bool FakeMachine::stop() {
  engine_->begin_stop();
  while ((tracing_ && !trace().close()) || !engine_->close()) {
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
  end_turn();
}

void FakeMachine::settle() {
  for (bool busy = true; busy;) {
    busy = end_turn();
    busy |= workers_->step_all();
  }
}

}  // namespace waybill::fakes
