// What a scenario picks from.
#include "simulation/scenario.hpp"

namespace waybill::simulation {
namespace {

constexpr uint8_t max_priority = 3;

}  // namespace

void Scenario::define_retry_policy() {
  if (!machine_.engine().context().retry_policies.contains(retry_policy_.name)) {
    machine_.engine().put_retry_policy(retry_policy_);
  }
}

engine::Queue& Scenario::declare(const std::string& name, bool durable) {
  TableWriter arguments;
  if (name.front() == forwards) {
    arguments.text("x-dead-letter-exchange", "").text("x-dead-letter-routing-key", graveyard);
  } else if (name.front() == parks) {
    arguments.text("x-dead-letter-exchange", "missing");
  }
  Model::Rules rules{.durable = durable};
  if (name != graveyard && machine_.chance.one_in(3)) {
    rules.max_priority = max_priority;
    arguments.integer("x-max-priority", max_priority);
  }
  if (machine_.chance.one_in(retrying_queues_)) {
    rules.retries = true;
    arguments.text("x-retry-policy", retry_policy_.name);
  }
  auto queue = machine_.host().declare_queue(
      {.name = name, .durable = durable, .arguments = arguments.view()}, nullptr, false);
  require(queue.has_value(), "a declaration is refused");
  model_.begin_change();
  model_.declare(name, rules);
  return **queue;
}

engine::Queue& Scenario::any_queue() {
  // The first queue mostly stands still, like a shop that is offline.
  fakes::Chance& chance = machine_.chance;
  const size_t number = chance.between(chance.one_in(8) ? 0 : 1, queues_.size());
  return *machine_.host().find_queue(number < queues_.size() ? queues_[number] : graveyard);
}

void Scenario::join() {
  participants_.push_back(
      std::make_unique<Participant>(machine_, model_, witness_, machine_.chance.one_in(3)));
}

Participant::Outgoing Scenario::make_outgoing(bool to_all, const std::string& key) {
  fakes::Chance& chance = machine_.chance;
  Participant::Outgoing outgoing{
      .to_all = to_all,
      .routing_key = key,
      .size = chance.below(chance.one_in(60) ? 10'000 : 150),
      .delay = Duration(chance.one_in(delayed_messages_) ? 1 << chance.below(13) : 0),
      .stay = {.serial = ++last_serial_,
               .priority = static_cast<uint8_t>(chance.below(5)),
               .persistent = !chance.one_in(5),
               .filtered = chance.one_in(messages_with_id_)}};
  if (chance.one_in(8)) {
    outgoing.stay.ttl = Duration(chance.between(1, 4000));
  }
  return outgoing;
}

void Scenario::publish() {
  fakes::Chance& chance = machine_.chance;
  Participant& publisher = anyone();
  const bool to_all = chance.one_in(8);
  const std::string key = chance.one_in(2) ? queues_.back() : chance.pick(queues_);
  for (uint64_t count = chance.one_in(4) ? chance.between(1, 20) : 1; count > 0; --count) {
    const Participant::Outgoing outgoing = make_outgoing(to_all, key);
    if (outgoing.stay.filtered) {
      sent_with_id_.push_back(outgoing);
    }
    if (!publisher.publish(outgoing)) {
      return;
    }
  }
}

// Mostly the latest, whose fate a crash may have left in doubt.
void Scenario::resend() {
  fakes::Chance& chance = machine_.chance;
  Participant& publisher = anyone();
  const size_t sent = sent_with_id_.size();
  for (uint64_t count = chance.between(1, 6); count > 0 && sent > 0; --count) {
    const size_t age = chance.below(chance.one_in(2) ? sent : std::min<size_t>(sent, 20));
    publisher.publish(sent_with_id_[sent - 1 - age]);
  }
}

void Scenario::get() {
  Participant& getter = anyone();
  engine::Queue& queue = any_queue();
  const bool acknowledges = machine_.chance.one_in(2);
  for (uint64_t count = machine_.chance.between(1, 20); count > 0; --count) {
    getter.get(queue, acknowledges);
  }
}

void Scenario::refuse() {
  Participant& refuser = anyone();
  engine::Queue& queue = any_queue();
  for (uint64_t count = machine_.chance.between(1, 8); count > 0; --count) {
    refuser.refuse(queue);
  }
}

void Scenario::reconnect() {
  participants_.erase(participants_.begin() + machine_.chance.below(participants_.size()));
  join();
}

void Scenario::purge() {
  engine::Queue& queue = any_queue();
  const uint64_t count = queue.count(Part::waiting) + queue.count(Part::delayed);
  model_.begin_change();
  witness_.expect_sweep(queue.name(), model_.purge(queue.name(), count));
  require(queue.purge({}) == count, "a purge takes more or less than the queue had");
}

void Scenario::replace_queue() {
  fakes::Chance& chance = machine_.chance;
  if (std::ranges::any_of(participants_, &Participant::has_uncommitted_publishes)) {
    return;
  }
  if (queues_.size() >= 4) {
    const auto name = queues_.begin() + chance.below(queues_.size());
    model_.begin_change();
    witness_.expect_sweep(*name, model_.erase(*name));
    machine_.host().remove(*machine_.host().find_queue(*name), {});
    queues_.erase(name);
  }
  constexpr std::array kinds{drops, drops, forwards, forwards, parks};
  const std::string name = fmt::format("{}{}", chance.pick(kinds), ++last_queue_);
  declare(name, !chance.one_in(6));
  require(
      machine_.host().bind({everyone, engine::Destination::Kind::queue, name}, nullptr).has_value(),
      "a binding is refused");
  queues_.push_back(name);
}

void Scenario::demand_sync() {
  awaited_.emplace_back(machine_.store().journal().demand_sync(), model_.changes());
}

void Scenario::browse() {
  engine::Queue& queue = any_queue();
  operator_.browse(queue, machine_.chance.pick(all_parts), [](const Operator::Listing&) {});
}

void Scenario::start_job() {
  engine::Queue* queue = &any_queue();
  for (int tries = 0; tries < 3 && queue->count(Part::parked) == 0; ++tries) {
    queue = &any_queue();
  }
  operator_.start_some_job(*queue, any_queue());
}

// Workers, their replies and the engine's turns, in any order.
void Scenario::work() {
  fakes::Chance& chance = machine_.chance;
  for (uint64_t count = chance.between(1, 24); count > 0; --count) {
    constexpr std::array workers{Worker::commit, Worker::read, Worker::upkeep, Worker::trace};
    const uint64_t choice = chance.below(workers.size() + 3);
    if (choice < workers.size()) {
      machine_.workers().work(std::to_underlying(workers.at(choice)));
    } else if (choice < workers.size() + 2) {
      machine_.workers().finish();
    } else {
      machine_.turn();
    }
  }
}

void Scenario::pass_time() {
  machine_.turn(Duration(machine_.chance.below(machine_.chance.one_in(3) ? 1500 : 30)));
}

// Another program takes all that is free, or gives it back.
void Scenario::squeeze_disk() {
  uint64_t& capacity = machine_.disk.faults.capacity;
  capacity = capacity == usual_faults_.capacity && machine_.chance.one_in(2)
                 ? std::min(capacity, machine_.disk.used() + machine_.chance.below(2000))
                 : usual_faults_.capacity;
}

// It dies in the middle of some later job.
void Scenario::doom() {
  fakes::FakeDisk& disk =
      machine_.trace_limits && machine_.chance.one_in(3) ? machine_.trace_disk : machine_.disk;
  disk.faults.calls_before_crash = static_cast<int64_t>(machine_.chance.below(100));
}

void Scenario::stop_and_damage() {
  fakes::FakeDisk& disk = machine_.disk;
  machine_.engine().begin_stop();
  participants_.clear();
  const bool clean = machine_.stop();
  clear_away();
  model_.restart(!clean);
  disk.faults.calls_before_crash = -1;
  disk.faults.failure_one_in = 0;
  const uint64_t serial = machine_.chance.below(last_serial_ + 1);
  for (const auto& file : disk.list().value_or(std::vector<storage::Disk::Listed>())) {
    const size_t offset = disk.content(file.name).find(body_marker(serial));
    if (clean && offset != std::string::npos) {
      disk.overwrite(file.name, offset, "=");
      model_.damage(serial);
    }
  }
  start();
}

}  // namespace waybill::simulation
