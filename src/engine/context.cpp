#include "engine/context.hpp"

#include "engine/client.hpp"
#include "engine/remains.hpp"

namespace waybill::engine {

Context::Context(const storage::Environment& environment, const storage::Limits& limits,
                 storage::Salt salt, const Settings& chosen, EventSink& sink)
    : settings(chosen),
      clock(environment.clock),
      events(sink),
      store(environment, limits, salt),
      duplicates(store, clock, settings.duplicates, [this] { resume_screened_clients(); }),
      ledger(store.journal()),
      retained(store, clock, [this] { resume_screened_clients(); }) {
  if (const auto& member = settings.membership) {
    // A front's ids only name journeys, and no front lives through thousands of others.
    constexpr uint64_t first_of_fronts = uint64_t{1} << 52;
    const uint64_t run = std::to_underlying(member->run);
    store.start_ids_at(MessageId{1 + (member->home == Home::none
                                          ? first_of_fronts + (run % 4096 << 40)
                                          : uint64_t{std::to_underlying(member->home)} << 46)});
    next_client_id += run << client_id_bits;
  }
  events.attach(store.journal());
  store.slow_down_while([this] { return events.is_behind(); });
}

Context::~Context() = default;

void Context::define(storage::Catalog::Change change) {
  if (settings.membership && is_shared_kind(change.kind)) {
    if (is_follower()) {
      return;
    }
    if (cluster != nullptr) {
      cluster->share(change);
    }
  }
  store.journal().define(std::move(change));
  definitions_ticket = store.journal().demand_sync();
}

void Context::resume_screened_clients() {
  for (const uint64_t id : std::exchange(screened_clients, {})) {
    if (Client* client = find_in(clients, id)) {
      client->resume();
    }
  }
}

const RetryPolicy* Context::find_retry_policy(Bytes name) const {
  static const RetryPolicy of_the_bus{.stages = {{5, 1s}, {10, 10s}, {10, 1min}, {288, 5min}}};
  if (name.empty()) {
    return &of_the_bus;
  }
  const auto found = retry_policies.find(name);
  return found != retry_policies.end() ? &found->second : nullptr;
}

void Context::run_queues() {
  // Work that one round causes, such as a dead letter's delivery, gets the next. A cycle of
  // queues could go on for ever, so what is left after a few waits for the next turn.
  constexpr int rounds = 4;
  for (int round = 0; round < rounds && !active_queues.empty() && is_flowing(); ++round) {
    List<Queue, Active> running;
    running.swap(active_queues);
    while (!running.empty()) {
      Queue& queue = running.front();
      running.pop_front();
      queue.run();
    }
  }
  enqueued_since_run = 0;
}

}  // namespace waybill::engine
