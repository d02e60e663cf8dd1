#include "generator/run.hpp"

#include <fmt/core.h>

namespace bench {
namespace {

// Tells whoever is about to kill the broker that it has made a promise.
void announce_first_confirm() {
  Report line;
  line.add("confirming", true);
  line.print();
}

}  // namespace

Run::Run(const Options& options, Report& report)
    : options_(options),
      report_(report),
      ledger_(options),
      memory_(options.pid),
      connections_(options, ledger_, memory_) {}

bool Run::execute() {
  if (options_.idle > 0) {
    hold_idle();
    return true;
  }
  for_each_queue(&Client::declare);
  if (!options_.publishes) {
    report_.add("queued", ledger_.queued);
  }
  if (options_.mode == "declare") {
    return true;
  }
  open_clients();
  report_.add("setup_s", to_seconds(clock_ns() - began_ns_));

  if (options_.until_crash) {
    measure_until_crash();
    report_counts();
    return !report_.has_faults();
  }
  measure();
  Snapshot to = to_.value_or(snapshot());
  Snapshot from = from_.value_or(to);
  connections_.pump_for(options_.linger_s);

  report_.add_rates(options_, from, to);
  report_.add_cores(options_, from.cpu, to.cpu);
  report_.add_latency("latency", ledger_.latency);
  report_.add_latency("confirm", ledger_.confirm_latency);
  if (!options_.publishes && ledger_.delivered > 0) {
    report_.add("first_delivery_s", to_seconds(ledger_.first_delivery_ns - began_ns_));
  }
  if (options_.pid != 0) {
    report_.add_memory(memory_);
  }
  report_counts();
  tear_down();
  return ledger_.sent > 0 && !report_.has_faults();
}

void Run::hold_idle() {
  Clients idle = connections_.open(Role::idle, options_.idle);
  report_.add("connections", options_.idle);
  report_.add("setup_s", to_seconds(clock_ns() - began_ns_));
  connections_.pump_for(options_.warmup_s);
  CpuUsage from = CpuUsage::read(options_.pid);
  connections_.pump_for(options_.duration_s);
  report_.add_cores(options_, from, CpuUsage::read(options_.pid));
  if (options_.pid != 0) {
    report_.add_memory(memory_);
    double grown_mib = memory_.sample().anonymous_mib - memory_.first().anonymous_mib;
    report_.add("kib_per_connection", grown_mib * 1024 / static_cast<double>(options_.idle));
  }
  connections_.close(idle);
}

void Run::for_each_queue(void (Client::*action)(uint64_t)) {
  Clients admin = connections_.open(Role::admin, 1);
  for (uint64_t queue = 0; queue < options_.queues; ++queue) {
    (admin[0]->*action)(queue);
    connections_.await(admin, "declaring or deleting");
  }
  connections_.close(admin);
}

void Run::open_clients() {
  if (options_.publishes) {
    producers_ = connections_.open(Role::producer, options_.producers);
  }
  for (Client* producer : producers_) {
    for (const std::string& key : options_.keys(producer->index % options_.queues)) {
      producer->templates.push_back(producer->encode(key));
    }
  }
  if (!options_.consumes) {
    return;
  }
  consumers_ = connections_.open(Role::consumer, options_.consumers);
  if (!options_.publishes) {
    from_ = snapshot();  // a drain starts with its first subscription
  }
  for (uint64_t subscription = 0; subscription < options_.subscriptions(); ++subscription) {
    consumers_[subscription % options_.consumers]->subscribe(subscription);
  }
  connections_.await(consumers_, "subscribing");
}

void Run::measure() {
  start_ns_ = clock_ns();
  uint64_t opens_ns = start_ns_ + to_ns(options_.warmup_s);
  uint64_t closes_ns = opens_ns + to_ns(options_.duration_s);
  uint64_t patience_ns = to_ns(options_.patience_s);
  if (options_.publishes) {
    ledger_.timed_from_ns = opens_ns;
  }

  // A timetable is sent in full even when the broker is late, so that stalls show in the latency.
  double timetable = static_cast<double>(options_.rate) * (options_.warmup_s + options_.duration_s);
  uint64_t total = options_.count > 0 ? options_.count : static_cast<uint64_t>(timetable);
  uint64_t quota = total > 0 ? total / options_.producers : UINT64_MAX;
  planned_ = total > 0 && options_.publishes ? quota * options_.producers : 0;

  bool owes_announcement = options_.until_crash;
  uint64_t events = 0;
  uint64_t last_event_ns = start_ns_;
  for (uint64_t now_ns = start_ns_; now_ns < closes_ns + 6 * patience_ns; now_ns = clock_ns()) {
    if (!from_ && now_ns >= opens_ns) {
      from_ = snapshot();
    }
    if (!to_ && now_ns >= closes_ns) {
      to_ = snapshot();
    }
    if (owes_announcement && ledger_.confirmed > 0) {
      announce_first_confirm();
      owes_announcement = false;
    }
    bool sending = options_.publishes && (now_ns < closes_ns || options_.rate > 0) &&
                   (planned_ == 0 || ledger_.sent < planned_);
    if (!sending && !ledger_.expects_more()) {
      return;
    }

    if (uint64_t count = ledger_.sent + ledger_.delivered + ledger_.confirmed; count != events) {
      events = count;
      last_event_ns = now_ns;
    } else if (now_ns - last_event_ns > patience_ns) {
      return;
    }

    uint64_t wake_ns = now_ns + 10 * millisecond_ns;
    if (sending) {
      for (Client* producer : producers_) {
        wake_ns = std::min(wake_ns, publish(*producer, quota));
      }
    }
    connections_.pump(wake_ns - std::min(wake_ns, clock_ns()));
  }
}

void Run::measure_until_crash() {
  try {
    measure();
  } catch (const ConnectionLost&) {
    std::string all;
    for (uint64_t id = 0; id < options_.producers; ++id) {
      Progress each = ledger_.progress(id);
      all +=
          fmt::format("{}{}:{}:{}", id > 0 ? "," : "", each.delivered, each.confirmed, each.sent);
    }
    report_.add("progress", all);
    return;
  }
  fail("the run ended before the broker crashed");
}

// Writes at most one batch. Returns when this producer next has work, unless it awaits the broker.
uint64_t Run::publish(Client& client, uint64_t quota) {
  constexpr size_t batch_bytes = 64 << 10;
  const Ledger::Producer& state = ledger_.producers[client.index];
  uint64_t limit = std::min(quota, client.allowance);
  if (options_.confirm > 0) {
    limit = std::min(limit, state.settled + options_.confirm);
  }
  if (options_.consumes) {
    limit = std::min(limit, state.reached / options_.copies() + options_.inflight);
  }
  if (state.sent >= limit || client.paused || client.is_full()) {
    return never_ns;
  }

  uint64_t now_ns = clock_ns();
  uint64_t when_ns = now_ns;
  while (state.sent < limit && client.out.size() < batch_bytes) {
    if (options_.rate > 0) {
      when_ns = due_ns(client.index, state.sent);
      if (when_ns > now_ns) {
        break;
      }
    }
    client.templates[client.next_template].write(client.out, ledger_.send(client.index, when_ns));
    if (++client.next_template == client.templates.size()) {
      client.next_template = 0;
    }
  }
  Connections::flush(client);
  return state.sent >= limit || client.is_full() ? never_ns : when_ns;
}

// With --rate, producers take turns on one evenly spaced timetable.
uint64_t Run::due_ns(uint64_t producer, uint64_t sequence) const {
  auto turn = static_cast<double>(sequence * options_.producers + producer);
  return start_ns_ + to_ns(turn / static_cast<double>(options_.rate));
}

Snapshot Run::snapshot() const {
  return {.cpu = CpuUsage::read(options_.pid),
          .messages = options_.consumes ? ledger_.delivered : ledger_.confirmed};
}

void Run::report_counts() {
  report_.add("sent", ledger_.sent);
  report_.add("confirmed", ledger_.confirmed);
  report_.add("delivered", ledger_.delivered);
  report_.add("blocked", ledger_.blocked);
  report_.add_fault("duplicate", ledger_.duplicate);
  report_.add_fault("out_of_order", ledger_.out_of_order);
  report_.add_fault("corrupt", ledger_.corrupt);
  report_.add_fault("misrouted", ledger_.misrouted);
  report_.add_fault("refused", ledger_.refused);
  report_.add_fault("stray_confirms", ledger_.stray_confirms);
  // A crash leaves messages under way. The run that recovers them says whether any was lost.
  if (!options_.until_crash) {
    report_.add_fault("lost", ledger_.undelivered());
    report_.add_fault("unconfirmed", ledger_.unconfirmed());
    report_.add_fault("unsent", planned_ > 0 ? planned_ - ledger_.sent : 0);
  }
}

void Run::tear_down() {
  connections_.close(producers_);
  connections_.close(consumers_);
  if (options_.keep) {
    return;
  }
  for_each_queue(&Client::remove);
  if (options_.protocol == "mqtt" && options_.persistent) {
    connections_.close(connections_.open(Role::admin, options_.consumers));
  }
  report_.add_fault("left_in_queues", ledger_.left);
}

}  // namespace bench
