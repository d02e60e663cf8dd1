// The course of a scenario. actions.cpp has what it picks from.
#include "simulation/scenario.hpp"

namespace waybill::simulation {

Scenario::Scenario(uint64_t seed, const fakes::FakeDisk::Sabotage& sabotage, bool narrates)
    : machine_(seed, witness_), narrates_(narrates) {
  machine_.disk.sabotage = sabotage;
}

Scenario::~Scenario() {
  clear_away();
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
  usual_faults_.sync_failure_one_in = chance.one_in(6) ? 200 : 0;
  machine_.disk.faults = usual_faults_;

  const auto always = [&](uint64_t weight) { return weight * chance.between(1, 4); };
  const auto perhaps = [&](uint64_t weight) { return weight * chance.below(4); };
  actions_ = {{"publish", &Scenario::publish, always(40)},
              {"work", &Scenario::work, always(60)},
              {"pass time", &Scenario::pass_time, always(10)},
              {"demand a sync", &Scenario::demand_sync, always(10)},
              {"check a size", &Scenario::check_size, always(2)},
              {"end a transaction", &Scenario::end_transaction, always(8)},
              {"settle", &Scenario::settle, always(20)},
              {"get", &Scenario::get, perhaps(10)},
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

  const storage::Journal& journal = machine_.store().journal();
  for (; !awaited_.empty() && journal.is_synced(awaited_.front().first); awaited_.pop_front()) {
    model_.synced_up_to(awaited_.front().second);
  }
  if (journal.failure()) {
    crash();
  }
}

void Scenario::clear_away() {
  witness_.muted = true;
  participants_.clear();
  machine_.kill();
  awaited_.clear();
  witness_.muted = false;
}

void Scenario::crash() {
  clear_away();
  model_.restart(true);
  machine_.disk.faults.calls_before_crash = -1;
  if (!machine_.chance.one_in(3)) {
    machine_.disk.lose_power();
  }
  start();
}

void Scenario::start() {
  fakes::FakeDisk::Faults& faults = machine_.disk.faults;
  while (!machine_.is_running()) {
    const bool is_faulty = machine_.chance.one_in(3);
    faults.calls_before_crash = is_faulty ? static_cast<int64_t>(machine_.chance.below(60)) : -1;
    faults.failure_one_in = is_faulty ? usual_faults_.failure_one_in : 0;
    try {
      const Result<> started = machine_.start();
      if (!started && started.error().code != Errc::io &&
          started.error().code != Errc::sync_failed) {
        throw Violation("the broker refuses to start: " + started.error().text);
      }
    } catch (const fakes::Crash&) {
      if (machine_.chance.one_in(2)) {
        machine_.disk.lose_power();
      }
    }
    if (!machine_.is_running()) {
      model_.may_have_delivered();  // a start that fails is not a clean stop
    }
  }
  faults.calls_before_crash = -1;
  faults.failure_one_in = usual_faults_.failure_one_in;
  reconcile();
}

void Scenario::reconcile() {
  engine::VirtualHost& host = machine_.host();
  queues_.clear();
  for (const std::string& name : model_.queues()) {
    const bool is_parked = name.starts_with(parked_of(""));
    const bool exists =
        host.find_queue(name.substr(is_parked ? parked_of("").size() : 0)) != nullptr;
    model_.found_queue(name, exists);
    if (exists && !is_parked && name != graveyard) {
      queues_.push_back(name);
    }
  }
  model_.synced_up_to(model_.changes());  // whatever survived is on disk now
  if (host.find_queue(graveyard) == nullptr) {
    declare(graveyard, true);
  }
  while (queues_.size() < 4) {
    replace_queue();
  }
  join();
  join();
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

void Scenario::clear_parked(engine::Queue& queue) {
  model_.check_size(parked_of(queue.name()), queue.index(Part::parked).purge());
  model_.begin_change();
  model_.purge(parked_of(queue.name()));
}

void Scenario::finish() {
  usual_faults_.failure_one_in = usual_faults_.sync_failure_one_in = 0;
  machine_.disk.faults = usual_faults_;
  while (machine_.workers().finish()) {  // one of them may bring a sync that has failed
  }
  if (machine_.store().journal().failure() || machine_.chance.one_in(2)) {
    crash();
  }
  participants_.clear();
  join();
  engine::VirtualHost& host = machine_.host();
  const auto rest = [&] {
    for (Duration passed{}; passed < 3s; passed += 50ms) {
      machine_.turn(50ms);
      machine_.settle();
    }
  };
  queues_.emplace_back(graveyard);
  const auto is_departing = [&](const auto& name) {
    return host.find_queue(name)->index().held() > 0;
  };
  for (int round = 0; round < 2 || std::ranges::any_of(queues_, is_departing); ++round) {
    require(round < 20, "dead letters never leave");
    for (const std::string& name : queues_) {
      drain(*host.find_queue(name));
      clear_parked(*host.find_queue(name));
    }
    rest();
  }
  drain(*host.find_queue(graveyard));
  for (const std::string& name : queues_) {
    clear_parked(*host.find_queue(name));
  }
  rest();
  require(machine_.store().admit(1) == storage::Store::Admission::granted, "publishers stay held");
  participants_.clear();
  machine_.stop();
  require(machine_.start().has_value(), "the broker does not start after a clean stop");
  rest();
  require(machine_.disk.used() < 8 * machine_.limits.segment_size + 16 * kib,
          "the disk stays full");
}

}  // namespace waybill::simulation
