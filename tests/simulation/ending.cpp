// The end of a scenario: the faults stop, everything that waits must go on, every message is
// accounted for, and the disk is given back.
#include "simulation/scenario.hpp"

namespace waybill::simulation {

void Scenario::rest() {
  for (Duration passed{}; passed < 3s; passed += 50ms) {
    machine_.turn(50ms);
    machine_.settle();
    review();
  }
}

// Nobody acknowledges any more, so each delivery must time out.
void Scenario::let_clients_finish() {
  const Time began = machine_.clock.now();
  for (const auto& participant : participants_) {
    participant->end_transaction(false);
  }
  rest();
  if (machine_.settings.consumer_timeout < 3s) {
    model_.check_none_held_since(began);
  }
  for (const auto& participant : participants_) {
    for (int tries = 0; !participant->finish_publishing() && !machine_.store().is_pressed();) {
      require(++tries < 5, "a publisher waits for the duplicate filter for ever");
      rest();
    }
  }
  participants_.clear();
}

void Scenario::drain(engine::Queue& queue) {
  for (int tries = 0; !participants_.front()->get(queue, false); ++tries) {
    require(tries < 100'000, "a queue never drains");
    if (!queue.front()) {
      machine_.settle();
      machine_.turn(20ms);
    }
  }
}

void Scenario::empty_queues() {
  join();
  queues_.emplace_back(graveyard);
  for (int round = 0;; ++round) {
    require(round < 30, "some messages never leave");
    bool is_busy = operator_.review_jobs();
    for (const std::string& name : queues_) {
      engine::Queue& queue = *machine_.host().find_queue(name);
      drain(queue);
      if (!is_busy) {
        operator_.drop_all(queue, Part::parked);
        operator_.drop_all(queue, Part::original);
      }
    }
    rest();
    for (const std::string& name : queues_) {
      is_busy |= machine_.host().find_queue(name)->count_all() > 0;
    }
    if (!is_busy && !operator_.review_jobs()) {
      break;
    }
  }
  for (const std::string& name : queues_) {
    for (const Part part : all_parts) {
      model_.found_empty(name, part);
    }
  }
  participants_.clear();
}

void Scenario::finish() {
  usual_faults_.failure_one_in = usual_faults_.sync_failure_one_in = 0;
  machine_.disk.faults = usual_faults_;
  machine_.trace_disk.faults = {};
  if (database_) {
    database_->failure_one_in = 0;
  }
  while (machine_.workers().finish()) {  // one of them may bring a sync that has failed
  }
  if (machine_.store().journal().failure() || machine_.chance.one_in(2)) {
    crash();
  }
  let_clients_finish();
  empty_queues();
  audit_journeys();
  // The duplicate filter looks for old pages once a minute.
  machine_.turn(machine_.settings.duplicates.window + 1min);
  rest();
  require(machine_.engine().context().remains.empty(), "a purge is never read to its end");
  require(machine_.store().admit(1) == storage::Store::Admission::granted, "publishers stay held");
  machine_.stop();
  require(start_machine().has_value(), "the broker does not start after a clean stop");
  audit_journeys();
  rest();
  const uint64_t used = machine_.disk.used() + (database_ ? database_->used() : 0);
  require(used < 8 * machine_.limits.segment_size + 16 * kib, "the disk stays full");
}

}  // namespace waybill::simulation
