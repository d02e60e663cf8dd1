// The course of a scenario. actions.cpp has what it picks from, and ending.cpp its end.
#include "simulation/scenario.hpp"

#include "simulation/journeys.hpp"
#include "trace/store.hpp"

namespace waybill::simulation {
namespace {

struct SilentRider : storage::Rider {
  void write(Buffer& /*out*/, bool everything, storage::Ticket batch) override {
    if (deceived != nullptr) {
      Buffer nowhere;
      deceived->write(nowhere, everything, batch);
    }
  }
  void restore(Bytes /*written*/) override {}

  storage::Rider* deceived = nullptr;  // the trace store asks for batches until it has ridden
};

}  // namespace

Scenario::Scenario(uint64_t seed, const Sabotage& sabotage, bool narrates)
    : machine_(seed, witness_), sabotage_(sabotage), narrates_(narrates) {
  machine_.disk.sabotage = sabotage.disk;
  if (seed % 5 == 0) {
    database_.emplace(machine_.chance, FakeDatabase::Sabotage());
    database_->meanwhile = [this] { std::ignore = machine_.disk.call("statement"); };
    database_->failure_one_in = machine_.chance.between(4, 40);
  }
}

Scenario::~Scenario() {
  clear_away();
}

void Scenario::choose_features() {
  fakes::Chance& chance = machine_.chance;
  retrying_queues_ = chance.below(4);
  delayed_messages_ = chance.below(3) * 3;
  messages_with_id_ = chance.below(4);
  for (uint64_t stages = chance.below(3); stages > 0; --stages) {
    const uint64_t attempts = chance.between(1, 2);
    const Duration every(chance.between(1, chance.one_in(2) ? 20 : 2000));
    retry_policy_.stages.push_back({static_cast<int64_t>(attempts), every});
    witness_.retry_delays.insert(witness_.retry_delays.end(), attempts, every);
  }
  engine::Settings& settings = machine_.settings;
  witness_.consumer_timeout = settings.consumer_timeout =
      chance.one_in(3) ? Duration(chance.between(20, 2000)) : 1h;
  witness_.filter.window = settings.duplicates.window =
      chance.one_in(3) ? Duration(chance.between(100, 5000)) : 10min;
  witness_.wants_contents = chance.one_in(3);
  if (chance.one_in(4)) {
    machine_.trace_limits = {.chunk_size = size_t{100} << chance.below(4),
                             .chunks_a_segment = chance.between(2, 30),
                             .keys_a_segment = chance.between(8, 200),
                             .queues_a_segment = chance.between(6, 20),
                             .sync_size = size_t{200} << chance.below(4),
                             .behind_size = size_t{500} << chance.below(4),
                             .copies_a_batch = chance.between(30, 500),
                             .effort_a_slice = chance.between(20, 4000)};
  }
}

// Each seed leaves some actions out and favours others, which reaches more states than one mix.
void Scenario::choose_circumstances() {
  fakes::Chance& chance = machine_.chance;
  storage::Limits& limits = machine_.limits;
  limits.segment_size = size_t{2 * kib} << chance.below(3);
  limits.block_size = size_t{256} << chance.below(3);
  limits.memory_budget = size_t{4 * kib} << chance.below(4);
  limits.page_entries = size_t{4} << chance.below(4);
  limits.pages_before_merging = chance.between(2, 40);
  limits.changes_between_checkpoints = chance.between(20, 2000);
  limits.spare_segments = chance.below(4);
  limits.disk_reserve = 128 * kib;
  usual_faults_.capacity = chance.one_in(4) ? chance.between(160, 260) * kib : 1024 * mib;
  usual_faults_.failure_one_in = chance.one_in(3) ? chance.between(20, 300) : 0;
  syncs_fail_ = chance.one_in(6);
  usual_faults_.sync_failure_one_in = syncs_fail_ ? 200 : 0;
  machine_.disk.faults = usual_faults_;

  const auto always = [&](uint64_t weight) { return weight * chance.between(1, 4); };
  const auto perhaps = [&](uint64_t weight) { return weight * chance.below(4); };
  actions_ = {{"publish", &Scenario::publish, always(40)},
              {"work", &Scenario::work, always(60)},
              {"pass time", &Scenario::pass_time, always(10)},
              {"demand a sync", &Scenario::demand_sync, always(10)},
              {"check the counts", &Scenario::check_counts, always(2)},
              {"resend", &Scenario::resend, always(8)},
              {"browse", &Scenario::browse, perhaps(3)},
              {"start a job", &Scenario::start_job, perhaps(4)},
              {"cancel a job", &Scenario::cancel_job, perhaps(1)},
              {"end a transaction", &Scenario::end_transaction, always(8)},
              {"settle", &Scenario::settle, always(20)},
              {"get", &Scenario::get, perhaps(10)},
              {"refuse", &Scenario::refuse, perhaps(15)},
              {"consume", &Scenario::consume, perhaps(3)},
              {"cancel", &Scenario::cancel, perhaps(3)},
              {"reconnect", &Scenario::reconnect, perhaps(3)},
              {"purge", &Scenario::purge, perhaps(1)},
              {"replace a queue", &Scenario::replace_queue, perhaps(1)},
              {"squeeze the disk", &Scenario::squeeze_disk, perhaps(1)},
              {"doom the process", &Scenario::doom, perhaps(2)},
              {"crash", &Scenario::crash, perhaps(1)},
              {"stop", &Scenario::stop_and_damage, chance.below(2)}};
}

void Scenario::run() {
  choose_features();
  choose_circumstances();
  start();
  for (uint64_t steps = machine_.chance.between(100, 600); steps > 0; --steps) {
    try {
      step();
    } catch (const fakes::Crash&) {
      crash();
    }
  }
  finish();
}

void Scenario::step() {
  uint64_t total = 0;
  for (const Action& action : actions_) {
    total += action.weight;
  }
  auto action = actions_.begin();
  for (uint64_t left = machine_.chance.below(total); left >= action->weight; ++action) {
    left -= action->weight;
  }
  if (narrates_) {
    fmt::print(stderr, "{} ms: {}\n", machine_.clock.uptime().count(), action->name);
  }
  (this->*action->act)();
  review();

  const storage::Journal& journal = machine_.store().journal();
  for (; !awaited_.empty() && journal.is_synced(awaited_.front().first); awaited_.pop_front()) {
    model_.synced_up_to(awaited_.front().second);
  }
  if (journal.failure()) {
    crash();
  }
}

void Scenario::review() {
  operator_.review_jobs();
  if (machine_.engine().context().remains.empty()) {
    witness_.sweeps_ended();
  }
}

void Scenario::clear_away() {
  witness_.muted = true;
  participants_.clear();
  machine_.kill();
  awaited_.clear();
  witness_.muted = false;
  witness_.restart();
}

void Scenario::crash() {
  clear_away();
  model_.restart(true);
  machine_.disk.faults.calls_before_crash = -1;
  if (!machine_.chance.one_in(3)) {
    machine_.lose_power();
  }
  start();
}

void Scenario::start() {
  fakes::FakeDisk::Faults& faults = machine_.disk.faults;
  machine_.trace_disk.faults = {};
  while (!machine_.is_running()) {
    const bool is_faulty = machine_.chance.one_in(3);
    faults.calls_before_crash = is_faulty ? static_cast<int64_t>(machine_.chance.below(60)) : -1;
    faults.failure_one_in = is_faulty ? usual_faults_.failure_one_in : 0;
    try {
      const Result<> started = start_machine();
      if (!started && started.error().code != Errc::io &&
          started.error().code != Errc::sync_failed) {
        throw Violation("the broker refuses to start: " + started.error().text);
      }
    } catch (const fakes::Crash&) {
      if (machine_.chance.one_in(2)) {
        machine_.lose_power();
      }
    }
    if (!machine_.is_running()) {
      model_.may_have_delivered();  // a start that fails is not a clean stop
    }
  }
  faults.calls_before_crash = -1;
  reconcile();
  audit_journeys();
  faults.failure_one_in = usual_faults_.failure_one_in;
  machine_.trace_disk.faults = {.failure_one_in = usual_faults_.failure_one_in,
                                .sync_failure_one_in = usual_faults_.sync_failure_one_in};
}

Result<> Scenario::start_machine() {
  return database_ ? tenant_.start(*database_, database_->adopt()) : machine_.start();
}

void Scenario::audit_journeys() {
  if (machine_.trace_limits) {
    const auto faults = machine_.disk.faults;
    machine_.disk.faults = {.capacity = faults.capacity};
    check_journeys(machine_, operator_, syncs_fail_);
    machine_.disk.faults = faults;
  }
}

void Scenario::reconcile() {
  if (sabotage_.unseated) {
    static SilentRider silent;
    const bool is_trace = sabotage_.unseated == storage::Rider::Seat::trace;
    silent.deceived = is_trace && machine_.trace_limits ? &machine_.trace() : nullptr;
    machine_.store().journal().carry(*sabotage_.unseated, silent);
  }
  engine::VirtualHost& host = machine_.host();
  queues_.clear();
  for (const std::string& name : model_.queues()) {
    const bool exists = host.find_queue(name) != nullptr;
    model_.found_queue(name, exists);
    if (exists && name != graveyard) {
      queues_.push_back(name);
    }
  }
  operator_.reconcile_jobs();
  define_retry_policy();
  if (host.find_queue(graveyard) == nullptr) {
    declare(graveyard, true);
  }
  while (queues_.size() < 4) {
    replace_queue();
  }
  join();
  join();
}

}  // namespace waybill::simulation
