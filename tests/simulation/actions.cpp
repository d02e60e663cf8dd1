// What a scenario picks from.
#include "simulation/scenario.hpp"

namespace waybill::simulation {
namespace {

constexpr uint8_t max_priority = 3;
constexpr Bytes everyone = "amq.fanout";

}  // namespace

engine::Queue& Scenario::declare(const std::string& name, bool durable) {
  TableWriter arguments;
  if (name.front() == forwards) {
    arguments.text("x-dead-letter-exchange", "").text("x-dead-letter-routing-key", graveyard);
  } else if (name.front() == parks) {
    arguments.text("x-dead-letter-exchange", "missing");
  }
  if (name != graveyard && machine_.chance.one_in(3)) {
    arguments.integer("x-max-priority", max_priority);
  }
  auto queue = machine_.host().declare_queue(
      {.name = name, .durable = durable, .arguments = arguments.view()}, nullptr, false);
  require(queue.has_value(), "a declaration is refused");
  model_.begin_change();
  model_.declare(name, durable);
  model_.declare(parked_of(name), durable);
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

void Scenario::publish() {
  fakes::Chance& chance = machine_.chance;
  Participant& publisher = anyone();
  const bool to_all = chance.one_in(8);
  const std::string key = chance.one_in(2) ? queues_.back() : chance.pick(queues_);
  for (uint64_t count = chance.one_in(4) ? chance.between(1, 20) : 1; count > 0; --count) {
    Participant::Outgoing outgoing{.exchange = to_all ? everyone : Bytes(),
                                   .routing_key = key,
                                   .serial = ++last_serial_,
                                   .size = chance.below(chance.one_in(60) ? 10'000 : 150),
                                   .priority = static_cast<uint8_t>(chance.below(5)),
                                   .persistent = !chance.one_in(5)};
    if (chance.one_in(8)) {
      outgoing.expected.ttl = Duration(chance.between(1, 4000));
    }
    for (const std::string& name : to_all ? queues_ : std::vector{key}) {
      const uint8_t most = machine_.host().find_queue(name)->settings().max_priority;
      outgoing.expected.copies.push_back(
          {name, {outgoing.serial, std::min(outgoing.priority, most), outgoing.persistent}});
    }
    if (!publisher.publish(outgoing)) {
      return;
    }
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

void Scenario::reconnect() {
  participants_.erase(participants_.begin() + machine_.chance.below(participants_.size()));
  join();
}

void Scenario::purge() {
  engine::Queue& queue = any_queue();
  model_.check_size(queue.name(), queue.purge({}));
  model_.begin_change();
  model_.purge(queue.name());
}

void Scenario::replace_queue() {
  fakes::Chance& chance = machine_.chance;
  if (std::ranges::any_of(participants_, &Participant::has_uncommitted_publishes)) {
    return;
  }
  if (queues_.size() >= 4) {
    const auto name = queues_.begin() + chance.below(queues_.size());
    machine_.host().remove(*machine_.host().find_queue(*name), {});
    model_.begin_change();
    model_.erase(*name);
    model_.erase(parked_of(*name));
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

void Scenario::check_size() {
  const engine::Queue& queue = any_queue();
  model_.check_size(queue.name(), queue.size());
}

// Workers, their replies and the engine's turns, in any order.
void Scenario::work() {
  fakes::Chance& chance = machine_.chance;
  for (uint64_t count = chance.between(1, 24); count > 0; --count) {
    const uint64_t choice = chance.below(worker_count + 2);
    if (choice < worker_count - 1) {
      machine_.workers().work(choice);
    } else if (choice <= worker_count) {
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
  machine_.disk.faults.calls_before_crash = static_cast<int64_t>(machine_.chance.below(100));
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
