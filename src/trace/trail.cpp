#include "trace/trail.hpp"

#include "trace/tally.hpp"
#include "trace/vocabulary.hpp"

namespace waybill::trace {
namespace {

// The routine steps of so many parts are shown.
constexpr size_t most_told_parts = 100;

namespace cause {
constexpr Bytes refused = "the queue was full";
constexpr Bytes deleted = "deleted by an operator";
constexpr Bytes moved = "moved by an operator";
constexpr Bytes damaged = "its record on disk was damaged";
constexpr Bytes purged = "the queue was purged";
constexpr Bytes queue_deleted = "the queue was deleted";
constexpr Bytes restarted = "the broker restarted";
constexpr Bytes stopped =
    "the broker restarted, and it was not persistent or its queue not durable";
constexpr Bytes crashed =
    "the broker crashed, and it was not persistent or its queue not durable; a delivery in the "
    "last second before that may have gone unrecorded";
constexpr Bytes gap = "later events may be missing, since the trace store could not be written";
}  // namespace cause

// Why a copy left its queue without being acknowledged.
Bytes cause_of(const Entry& entry) {
  switch (entry.kind) {
    case EventKind::deleted:
      return cause::deleted;
    case EventKind::moved:
      return cause::moved;
    case EventKind::transformed:
      return entry.targets.empty() ? filtered_out : Bytes();
    case EventKind::lost:
      return cause::damaged;
    case EventKind::dead_lettered:
    case EventKind::discarded:
      return std::array<Bytes, 4>{"", "rejected", "expired", "length limit"}.at(
          std::to_underlying(entry.reason));
    default:
      return {};
  }
}

std::string published_to(const Entry& entry) {
  return trace::address_of(entry.texts[slot::exchange], entry.texts[slot::routing_key]);
}

Bytes id_of(const Entry& entry) {
  return *std::find_if_not(entry.keys.begin(), entry.keys.begin() + key::envelope_id,
                           [](Bytes each) { return each.empty(); });
}

void end(Trail::Stay& stay, const Entry& entry) {
  stay.state = entry.reason == Reason::expired ? State::expired : State::dropped;
  stay.since = entry.time;
  stay.cause = cause_of(entry);
  stay.sweep.reset();
}

void change_state(Trail::Stay& copy, const Entry& entry) {
  // What a consumer does with a message of a deleted queue cannot bring it back.
  if (copy.sweep && copy.sweep->kind != EventKind::queue_deleted) {
    copy.sweep.reset();
  }
  copy.since = entry.time;
  if (entry.kind == EventKind::left && !copy.first_left) {
    copy.first_left = entry.time;
  }
  copy.restarted.reset();
  copy.cause.clear();
  if (entry.is_delivery()) {
    copy.state = State::delivered;
    copy.sweep.reset();
  } else if (entry.kind == EventKind::requeued) {
    copy.state = State::waiting;
  } else if (entry.kind == EventKind::left || entry.kind == EventKind::rejected ||
             entry.kind == EventKind::timed_out) {
    copy.state = State::in_flight;
  } else {
    end(copy, entry);
  }
}

}  // namespace

Trail::Trail(uint64_t origin, const Terms& terms)
    : terms_(terms), journey_{.sequence = MessageId{origin}} {}

void Trail::add_queues(std::vector<const QueueName*>& to, Queues more) {
  if (to.empty() || std::ranges::equal(to, more)) {
    to.assign(more.begin(), more.end());
    return;
  }
  std::ranges::copy_if(more, std::back_inserter(to),
                       [&](const QueueName* one) { return std::ranges::count(to, one) == 0; });
}

void Trail::describe(const Entry& entry, uint64_t placed) {
  if (placed >= described_by_) {
    return;
  }
  described_by_ = placed;
  journey_.id = id_of(entry);
  journey_.correlation_id = entry.keys[key::correlation_id];
  journey_.object_id = entry.keys[key::object_id];
  journey_.data_type = entry.keys[key::data_type];
  journey_.host = entry.texts[slot::host];
  const bool is_arrival = entry.type == Entry::Type::arrival;
  journey_.has_arrival = is_arrival && entry.is_first;
  journey_.is_sequel = is_arrival && !entry.is_first;
  const Bytes system = is_arrival ? entry.texts[slot::system] : Bytes();
  journey_.user = is_arrival ? entry.texts[slot::source] : Bytes();
  journey_.source = system.empty() ? Bytes(journey_.user) : system;
  journey_.address = published_to(entry);
  journey_.arrived = entry.arrived;
  journey_.durable = (entry.flags & flag::persistent) != 0;
}

void Trail::arrive(Stream stream, const Entry& entry, uint64_t id, Queues targets,
                   std::vector<size_t>& placed) {
  describe(entry, id);
  last_placed_[stream] = id;
  if (entry.is_first) {
    note_arrival(stream, entry);
  }
  // It is told here, since a front that has sent it keeps no events.
  const Bytes node = entry.is_passage() ? entry.texts[slot::cause] : Bytes();
  stays_.reserve(stays_.size() + targets.size());
  for (const QueueName* queue : targets) {
    if (Step* step = node.empty() ? nullptr : note(stream, text::distributed, entry.time, queue)) {
      step->node = node;
    }
    placed.push_back(find_room(stream, queue));
    place(placed.back(), entry, id);
  }
}

void Trail::note_arrival(Stream stream, const Entry& entry) {
  const Time time = entry.is_passage() ? entry.arrived : entry.time;
  if (Step* step = note(stream, text::arrived, time, nullptr)) {
    step->user = journey_.user;
  }
  if (entry.targets.empty()) {
    note(stream, text::unroutable, entry.time, nullptr);
  } else if (entry.part() == Part::delayed) {
    if (Step* step = note(stream, text::delayed, entry.time, nullptr)) {
      step->due = entry.due;
    }
  }
}

void Trail::move(Stream stream, const Entry& entry, const QueueName* queue,
                 std::optional<size_t> from, Queues targets, std::vector<size_t>& placed) {
  describe(entry, entry.placed);
  last_placed_[stream] = entry.placed;
  // Of a move between the streams, the lasting half is the more likely to be kept.
  if (stream == Stream::lasting || (entry.leaves_here() && entry.is_placed_here())) {
    note_move(stream, entry, queue, from ? &stays_[*from] : nullptr);
  }
  if (entry.kind == EventKind::transformed) {
    transform(stream, entry, from, targets, placed);
    return;
  }
  const bool passes_on = entry.kind == EventKind::dead_lettered || entry.kind == EventKind::moved;
  if (from && entry.kind != EventKind::edited) {
    if (!passes_on && entry.is_placed_here() && targets.size() == 1 && targets[0] == queue) {
      place(*from, entry, entry.placed);
      placed.push_back(*from);
      return;
    }
    end(stays_[*from], entry);
    stays_[*from].passed_to.assign(targets.begin(), targets.end());
    if (!targets.empty() && stays_[*from].name.empty()) {
      vacated_.emplace(std::pair(queue, stream), *from);
    }
  }
  for (const QueueName* target : entry.is_placed_here() ? targets : Queues()) {
    placed.push_back(find_room(stream, target));
    place(placed.back(), entry, entry.placed);
  }
}

// A route's queue has done its work once it has passed anything on.
void Trail::transform(Stream stream, const Entry& entry, std::optional<size_t> from, Queues targets,
                      std::vector<size_t>& placed) {
  is_transformed_ = true;
  if (from) {
    Stay& stay = stays_[*from];
    stay.open_step = stay.is_over() ? stay.open_step : noted_;
    end(stay, entry);
    add_queues(stay.passed_to, targets);
    if (!stay.passed_to.empty()) {
      stay.state = State::delivered;
      stay.cause.clear();
    }
  }
  if (!entry.is_placed_here()) {
    return;
  }
  if (parts_ >= terms_.most_parts && id_of(entry) != terms_.sought) {
    journey_.parts_left_out += targets.size();
    return;
  }
  for (const QueueName* target : targets) {
    placed.push_back(stays_.size());
    stays_.push_back({target, stream, entry.placed});
    place(placed.back(), entry, entry.placed);
    Stay& stay = stays_.back();
    stay.is_quiet = !stay.name.empty() && ++parts_ > most_told_parts && !stay.is_sought;
  }
}

// A message that goes round and round has one stay in each queue.
size_t Trail::find_room(Stream stream, const QueueName* queue) {
  if (const auto vacated = vacated_.extract({queue, stream})) {
    return vacated.mapped();
  }
  stays_.push_back({queue, stream, last_placed_[stream]});
  return stays_.size() - 1;
}

void Trail::place(size_t stay, const Entry& entry, uint64_t id) {
  Stay& placed = stays_[stay];
  placed = {placed.queue, placed.stream, placed.first_id, id};
  if (is_transformed_ && id_of(entry) != journey_.id) {
    placed.name = id_of(entry);
    placed.is_sought = placed.name == terms_.sought;
  }
  placed.part = entry.part();
  placed.attempts = entry.retries;
  placed.since = entry.time;
  placed.due = entry.due;
  if (entry.part() == Part::parked) {
    placed.state = State::parked;
  } else if (entry.awaits_retry()) {
    placed.state = State::retrying;
  }
  if (placed.state != State::waiting) {
    placed.cause = entry.texts[slot::cause];
  }
}

void Trail::note_move(Stream stream, const Entry& entry, const QueueName* queue, const Stay* from) {
  const bool is_transformed = entry.kind == EventKind::transformed;
  const uint64_t made = is_transformed && !entry.targets.empty() ? 1 : 0;
  if (is_transformed && from != nullptr && from->is_over()) {
    if (Step* step = from->is_quiet ? nullptr : open_step_of(*from)) {
      step->count += made;
      step->cause = step->count > 0 ? "" : step->cause;
    }
    return;
  }
  const Bytes text = wording_of(entry.kind, entry.reason).text;
  Step* step =
      from != nullptr ? note_of(*from, text, entry.time) : note(stream, text, entry.time, queue);
  if (step == nullptr) {
    return;
  }
  step->count = made;
  step->user = entry.texts[slot::user];
  step->cause = cause_of(entry);
  if (entry.kind == EventKind::dead_lettered) {
    const bool is_dropped = entry.reason == Reason::expired && entry.targets.empty();
    step->address = is_dropped ? std::string(no_expiry_address) : published_to(entry);
  } else if (entry.kind == EventKind::parked || entry.kind == EventKind::retry_scheduled) {
    step->cause = entry.texts[slot::cause];
    step->attempt = entry.retries;
  }
  if (entry.part() == Part::delayed) {
    step->due = entry.due;
  }
}

void Trail::apply(size_t stay, const Entry& entry) {
  Stay& copy = stays_[stay];
  if (entry.kind == EventKind::relayed) {
    relay(copy, entry);
    return;
  }
  if (entry.kind == EventKind::distributed) {
    copy.is_elsewhere = true;
    copy.state = State::delivered;
    vacated_.emplace(std::pair(copy.queue, copy.stream), stay);
    return;
  }
  // A broken link has it sent again, and the adapter knows the copy.
  if (copy.is_at_adapter && (entry.kind == EventKind::left || entry.kind == EventKind::requeued ||
                             entry.kind == EventKind::shed)) {
    return;
  }
  // It is no step of its own, but a purge no longer takes the message.
  if (entry.kind == EventKind::shed) {
    copy.state = State::in_flight;
    return;
  }
  if (entry.kind == EventKind::postponed) {
    postpone(copy, entry, entry.time, entry.count);
    return;
  }
  note_event(copy, entry);
  change_state(copy, entry);
}

void Trail::note_event(const Stay& copy, const Entry& entry) {
  // What becomes of the original of an edit does not happen to the message.
  const Bytes text = wording_of(entry.kind, entry.reason).text;
  if (Step* step = copy.part != Part::original ? note_of(copy, text, entry.time) : nullptr) {
    step->user = entry.texts[slot::user];
    step->cause = cause_of(entry);
    step->hop = entry.kind == EventKind::acknowledged ? Hop::recipient : Hop::hub;
    if (entry.kind == EventKind::discarded && entry.reason == Reason::expired) {
      step->address = no_expiry_address;
    }
  }
}

// Tries that fail for the same cause are one step, which has the time of the first.
Step* Trail::postpone(Stay& stay, const Entry& entry, Time time, uint64_t tries) {
  const Bytes why = entry.texts[slot::cause];
  const bool goes_on = stay.state == State::retrying;
  Step* step = goes_on && stay.cause == why ? open_step_of(stay) : nullptr;
  const bool is_new = step == nullptr || step->text != text::postponed;
  if (is_new) {
    step = note_of(stay, text::postponed, time);
    stay.open_step = noted_;
  }
  if (step != nullptr) {
    step->cause = why;
    step->attempt = entry.retries;
    step->due = entry.due;
    step->count += tries;
  }
  stay.state = State::retrying;
  stay.since = goes_on ? stay.since : time;
  stay.attempts = entry.retries;
  stay.due = entry.due;
  stay.cause = why;
  return is_new ? step : nullptr;
}

void Trail::refuse(Stream stream, const Entry& entry, const QueueName& queue, uint64_t id) {
  std::vector<Noted>& steps = steps_[stream];
  if (!steps.empty() && steps.back().step.text == text::unroutable) {
    steps.pop_back();
  }
  if (Step* step = note(stream, text::refused, entry.time, &queue)) {
    step->cause = cause::refused;
  }
  stays_.push_back({.queue = &queue,
                    .stream = stream,
                    .first_id = id,
                    .id = id,
                    .state = State::dropped,
                    .since = entry.time,
                    .cause = std::string(cause::refused)});
}

void Trail::count_duplicates(const Entry& entry) {
  duplicates_ += entry.count;
  first_duplicate_ = std::min(first_duplicate_, entry.arrived);
}

void Trail::sweep(size_t stay, const Entry& entry) {
  Stay& copy = stays_[stay];
  const auto end_by = [&](Bytes user, Bytes why) {
    copy.sweep =
        std::make_unique<Stay::Sweep>(Stay::Sweep{entry.kind, entry.time, std::string(user), why});
  };
  if (copy.sweep || copy.is_over()) {
    return;
  }
  if (entry.type == Entry::Type::gap) {
    copy.cause = cause::gap;
  } else if (entry.kind == EventKind::scaled_down) {
    if (Step* step = note_of(copy, text::scaled_down, entry.time)) {
      step->node = entry.texts[slot::cause];
    }
  } else if (entry.kind == EventKind::queue_deleted) {
    end_by(entry.texts[slot::user], cause::queue_deleted);
  } else if (entry.kind == EventKind::purged) {
    if (copy.state != State::in_flight && !copy.is_at_adapter &&
        (copy.part == Part::waiting || copy.part == Part::delayed)) {
      end_by(entry.texts[slot::user], cause::purged);
    }
  } else if (copy.stream == Stream::transient || !copy.queue->stored) {
    end_by({}, entry.settled ? cause::stopped : cause::crashed);
  } else {
    copy.restarted = copy.restarted.value_or(entry.time);
    if (copy.is_at_adapter) {
      return;
    }
    if (copy.state == State::retrying && copy.part == Part::waiting) {  // it is no probe any more
      copy.state = State::waiting;
      copy.cause.clear();
    } else if (copy.state == State::in_flight) {
      copy.state = copy.part == Part::parked ? State::parked : State::waiting;
      copy.since = entry.time;
      if (Step* step = note_of(copy, text::requeued, entry.time)) {
        step->cause = cause::restarted;
      }
    }
  }
}

void Trail::lose_queue(size_t stay) {
  sweep(stay, {.type = Entry::Type::sweep,
               .kind = EventKind::queue_deleted,
               .time = stays_[stay].restarted.value()});
}

std::optional<Journey> Trail::finish() {
  if (described_by_ == UINT64_MAX) {
    return std::nullopt;
  }
  if (!std::ranges::is_sorted(stays_, {}, &Stay::first_id)) {
    std::ranges::stable_sort(stays_, {}, &Stay::first_id);
  }
  journey_.recipients = recipients_of(stays_);
  journey_.state = overall_state(journey_.recipients);
  if (terms_.most_steps > 0) {
    gather_steps();
  }
  return std::move(journey_);
}

}  // namespace waybill::trace
