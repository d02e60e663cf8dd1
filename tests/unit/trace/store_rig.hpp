// A trace store and a real journal on fake disks, fed with events by hand.
#pragma once

#include <gtest/gtest.h>

#include "fakes/fake_disk.hpp"
#include "fakes/fake_workers.hpp"
#include "message/annotations.hpp"
#include "storage/store.hpp"
#include "trace/store.hpp"
#include "trace/vocabulary.hpp"

namespace waybill::trace {

class StoreRig {
 public:
  struct Sent {
    std::string id;
    std::vector<Bytes> queues{"a"};
    bool lasting = true;
    Bytes user = "shop";
    Table headers;
    Part part = Part::waiting;
    Duration delay{};
    Bytes system;
  };

  // A message under one of its ids.
  struct Copy {
    MessageId id;
    MessageId origin;
    std::string key;
    Time arrived;
    bool lasting;
  };

  struct Move {
    EventKind kind;
    std::vector<Bytes> to;  // none: the same queue
    Part part = Part::waiting;
    Reason reason = Reason::none;
    int64_t retries = 0;
    Bytes cause;
    Bytes user;
    std::optional<bool> lasting;
    std::string key;  // empty: the same
    bool to_nowhere = false;
  };

  explicit StoreRig(uint64_t seed = 1) : chance(seed) {
    clock.set(Time(1'800'000'000'000ms), 0ms);
    limits.chunk_size = 200;
    limits.chunks_a_segment = 4;
    limits.sync_size = 500;
    limits.effort_a_slice = 40;
    limits.copies_a_batch = 16;
  }

  Result<> open() {
    workers = std::make_unique<fakes::FakeWorkers>();
    store = std::make_unique<Store>(clock, *workers, disk, limits);
    return store->open();
  }

  void start(bool after_clean_stop = false) {
    ensure(open().has_value());
    storage = std::make_unique<storage::Store>(
        storage::Environment{clock, *workers, journal_disk, catalog_}, journal_limits(),
        storage::Salt{7});
    store->attach(storage->journal());
    ensure(storage->recover([](auto) { return nullptr; }, false).has_value());
    queues_.clear();
    next_id += 1000;
    store->record(
        {.kind = EventKind::started, .settled = after_clean_stop, .id = MessageId{next_id}});
  }

  void kill() {
    storage.reset();
    workers.reset();
    store.reset();
  }

  void lose_power() {
    kill();
    disk.lose_power();
    journal_disk.lose_power();
  }

  void stop() {
    while (!store->close()) {
      settle();
    }
    while (!storage->close()) {
      settle(10ms);
    }
    lose_power();
  }

  void turn(Duration passed = {}) {
    clock.advance(passed);
    clock.run_due_timers();
    store->end_turn();
    storage->end_turn();
  }

  void settle(Duration passed = {}) {
    for (turn(passed); workers->step_all(); turn()) {
    }
  }

  // As when a publisher waits for its confirm.
  void sync() {
    storage->journal().note_rider();
    storage->journal().demand_sync();
    settle();
  }

  // One whose name starts with "t" is not stored.
  const TracedQueue* queue(Bytes name) {
    const auto [at, is_new] = queues_.try_emplace(std::string(name));
    if (is_new) {
      at->second = {id_of(name), "/", at->first, !name.starts_with('t')};
    }
    return &at->second;
  }
  static uint64_t id_of(Bytes name) { return storage::checksum(name) >> 40; }

  Copy send(const Sent& sent) {
    const MessageId id{next_id++};
    const Copy copy{id, id, sent.id, clock.now(), sent.lasting};
    place({.kind = EventKind::arrived,
           .lasting = sent.lasting,
           .id = id,
           .user = sent.user,
           .source = sent.system},
          copy, sent, {});
    return copy;
  }

  // From another engine of a cluster.
  Copy receive(const Copy& from, const Sent& sent, Passage passage = {}) {
    const Copy copy{MessageId{next_id++}, from.origin, from.key, from.arrived, from.lasting};
    passage.origin = from.origin;
    place({.kind = EventKind::arrived,
           .lasting = copy.lasting,
           .id = copy.id,
           .user = passage.is_first ? sent.user : "",
           .passage = &passage},
          copy, sent, {});
    return copy;
  }

  Copy move(const Copy& from, Bytes name, const Move& how) {
    const Copy copy{MessageId{next_id++}, from.origin, how.key.empty() ? from.key : how.key,
                    from.arrived, how.lasting.value_or(from.lasting)};
    TableWriter annotations;
    annotations.integer(annotation::origin, static_cast<int64_t>(from.origin))
        .integer(annotation::retries, how.retries)
        .text(annotation::cause, how.cause);
    const std::vector<Bytes> usual(how.to_nowhere ? 0 : 1, name);
    place({how.kind, how.reason, from.lasting, false, 0, from.id, queue(name), how.user}, copy,
          {.queues = how.to.empty() ? usual : how.to, .part = how.part, .delay = 5s},
          annotations.view());
    return copy;
  }

  void tell(EventKind kind, const Copy& copy, Bytes name = "a", Reason reason = Reason::none) {
    store->record({kind, reason, copy.lasting, false, 0, copy.id, queue(name), "erp"});
  }

  void deliver(const Copy& copy, Bytes name = "a") {
    tell(EventKind::left, copy, name);
    tell(EventKind::acknowledged, copy, name);
  }

  void sweep(EventKind kind, Bytes name) {
    store->record(
        {.kind = kind, .lasting = queue(name)->stored, .queue = queue(name), .user = "admin"});
  }

  Answer search(Query query) {
    std::optional<Answer> found;
    store->search(std::move(query), [&](Answer answer) { found = std::move(answer); });
    settle();
    return found.value();
  }

  std::optional<Journey> find(const std::string& id) {
    Answer answer = search({.id = id, .limit = 1, .with_steps = true});
    return answer.journeys.empty() ? std::nullopt : std::optional(answer.journeys.front());
  }

  Bytes state_of(const std::string& id) {
    const auto journey = find(id);
    return journey ? name_of(journey->state) : "unknown";
  }

  // Of every page.
  std::vector<std::string> ids_of(Query query) {
    std::vector<std::string> ids;
    do {
      const Answer answer = search(query);
      for (const Journey& journey : answer.journeys) {
        ids.push_back(journey.id);
      }
      query.after = answer.next;
    } while (query.after);
    return ids;
  }

  Located locate(const std::string& id, Bytes name) {
    std::optional<Located> found;
    store->locate(id, id_of(name), [&](Located located) { found = std::move(located); });
    settle();
    return found.value();
  }

  fakes::Chance chance;
  Clock clock;
  fakes::FakeDisk disk{chance};
  fakes::FakeDisk journal_disk{chance};
  StoreLimits limits;
  uint64_t next_id = 0;
  std::unique_ptr<Store> store;
  std::unique_ptr<fakes::FakeWorkers> workers;
  std::unique_ptr<storage::Store> storage;

 private:
  static storage::Limits journal_limits() {
    return {.disk_reserve = 0, .segment_size = 8 * kib, .block_size = kib};
  }

  void place(Event event, const Copy& copy, const Sent& sent, Table annotations) {
    Properties properties;
    properties.set(Property::delivery_mode, copy.lasting ? "\2" : "\1");
    if (!copy.key.empty()) {
      properties.set(Property::message_id, copy.key);
    }
    if (!sent.headers.empty()) {
      properties.set(Property::headers, sent.headers.bytes());
    }
    std::vector<const TracedQueue*> targets;
    targets.reserve(sent.queues.size());
    for (const Bytes name : sent.queues) {
      targets.push_back(queue(name));
    }
    const Message message{.exchange = event.kind == EventKind::dead_lettered ? "dead" : "sales",
                          .routing_key = "key",
                          .annotations = annotations,
                          .arrived = copy.arrived};
    const Placing placing{copy.id,   "/",         targets, &properties, 0, clock.now() + sent.delay,
                          sent.part, copy.lasting};
    event.message = &message;
    event.placing = &placing;
    store->record(event);
  }

  fakes::FakeCatalog catalog_{journal_disk};
  std::map<std::string, TracedQueue> queues_;
};

inline std::vector<Bytes> texts_of(const Journey& journey) {
  std::vector<Bytes> texts;
  texts.reserve(journey.steps.size());
  for (const Step& step : journey.steps) {
    texts.push_back(step.text);
  }
  return texts;
}

using Texts = std::vector<Bytes>;
using Ids = std::vector<std::string>;

}  // namespace waybill::trace
