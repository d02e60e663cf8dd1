#include "protocols/mqtt/replay.hpp"

#include "engine/placement.hpp"
#include "engine/virtual_host.hpp"
#include "protocols/mqtt/mapping.hpp"
#include "protocols/mqtt/subscriptions.hpp"

namespace waybill::mqtt {
namespace {

// About two thousand small messages, or a mebibyte.
constexpr int64_t effort_a_slice = 4096;
// The next slice is added while a few of the last still wait.
constexpr uint64_t few_copies = 256;
// Copies may also leave without a delivery, as when they expire.
constexpr Duration longest_rest = 200ms;

}  // namespace

void Replay::add(Bytes filter, const Options& options) {
  since_ = std::min(since_, context_.store.next_id());
  note(
      tasks_.emplace_back(Task{std::string(filter), options, {.below = context_.store.next_id()}}));
}

void Replay::note(const Task& task) {
  if (notes_.are_kept()) {
    notes_.put(Notes::Kind::replay, task.filter,
               arguments_of({}, task.options)
                   .text("next", task.cursor.next)
                   .integer("below", static_cast<int64_t>(task.cursor.below))
                   .bytes());
  }
}

void Replay::restore(Bytes filter, Bytes note) {
  const Table fields(note);
  tasks_.push_back({std::string(filter),
                    options_in(fields),
                    {std::string(fields.text("next")),
                     MessageId{static_cast<uint64_t>(fields.integer("below"))}}});
  since_ = std::min(since_, tasks_.back().cursor.below);
}

void Replay::remove(Bytes filter) {
  notes_.erase(Notes::Kind::replay, filter);
  tasks_.remove_if([&](const Task& task) { return task.filter == filter; });
}

bool Replay::advance(const engine::User& user) {
  const storage::Entry* front = queue_.index().front();
  const bool has_older = queue_.size() > 0 && (front == nullptr || !precedes(front->id));
  if (!tasks_.empty() &&
      (has_older || queue_.index().count_at(engine::Queue::ahead_priority) > few_copies ||
       !context_.store.admit_move(64 * kib))) {
    timer_.start(longest_rest);
    return false;
  }
  const storage::Journal::Group together(context_.store.journal());
  const engine::VirtualHost& host = queue_.host();
  const engine::Exchange& exchange = *host.find_exchange(topic_exchange);
  const Time now = context_.clock.now();
  Composer composer;
  const auto copy = [&](const Message& retained, Time expires) {
    if (!user.check_key(engine::Right::read, exchange, engine::whole_key(retained))) {
      return;
    }
    const Options& options = tasks_.front().options;
    const auto life = expires != storage::never ? std::optional(expires - now) : std::nullopt;
    engine::Publication publication(
        composer.copy(retained, {queue_.id(), options.identifier, options.qos}, life, now));
    publication.goes_ahead = true;
    place(context_, publication, {&queue_}, {.kind = EventKind::arrived}, {.host = host.name()});
  };
  for (int64_t effort = effort_a_slice; !tasks_.empty(); tasks_.pop_front()) {
    Task& task = tasks_.front();
    if (!context_.retained.read(host.name(), task.filter, task.cursor, effort, copy)) {
      note(task);
      timer_.start(context_.retained.is_loaded() ? 1ms : 20ms);
      return false;
    }
    notes_.erase(Notes::Kind::replay, task.filter);
  }
  return true;
}

}  // namespace waybill::mqtt
