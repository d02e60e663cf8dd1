#include "trace/replay.hpp"

namespace waybill::trace {

void Replay::follow(uint64_t origin) {
  if (origins_.emplace(origin, followed_.size()).second) {
    followed_.push_back({Trail(origin, terms_)});
    ids_.add(origin);
  }
}

bool Replay::step() {
  if (chunks_.empty()) {
    return enter_next_segment();
  }
  const uint32_t chunk = chunks_.extract(chunks_.begin()).value();
  ChunkReader reader(reading().read({segment_, chunk}));
  while (const Entry* entry = reader.next()) {
    apply(*entry);
  }
  if (!added_.empty()) {
    look_up(added_, chunk + 1);
    added_.clear();
  }
  return true;
}

bool Replay::enter_next_segment() {
  const auto next = reading().segment_after(segment_);
  if (!next) {
    for (const Tries& tries : reading().probes()) {
      tries.for_each([&](const Entry& entry) { apply_to_copy(entry, {tries.id, tries.queue_id}); });
    }
    if (stream_ == Stream::transient) {
      return false;
    }
    stream_ = Stream::transient;
    segment_ = 0;
    copies_.clear();
    return true;
  }
  segment_ = *next;
  labels_.clear();
  const Summary summary = reading().summary(segment_);
  if (summary.ids.overlaps(ids_) || (summary.has_sweeps != 0 && !copies_.empty())) {
    renew_hashes();
    look_up(hashes_, 0);
  }
  return true;
}

// So that ids which have been left behind are not looked for in every later segment.
void Replay::renew_hashes() {
  if (!std::exchange(hashes_are_stale_, false)) {
    return;
  }
  hashes_ = {hash_of_id(last_placed_.first)};
  for (const auto& [origin, followed] : origins_) {
    hashes_.insert(hash_of_id(origin));
  }
  for (const auto& [copy, whereabouts] : copies_) {
    hashes_.insert({hash_of_id(copy.first), hash_of_queue(copy.second), start_hash});
  }
}

void Replay::want(uint32_t hash) {
  if (hashes_.insert(hash).second) {
    added_.insert(hash);
  }
}

void Replay::look_up(const Hashes& hashes, uint32_t from) {
  const std::vector<uint32_t> found = reading().chunks_with(segment_, hashes);
  chunks_.insert(std::ranges::lower_bound(found, from), found.end());
}

void Replay::apply(const Entry& entry) {
  switch (entry.type) {
    case Entry::Type::arrival:
    case Entry::Type::copy:
    case Entry::Type::acceptance:
    case Entry::Type::duplicate:
      apply_to_run(entry);
      break;
    case Entry::Type::move:
      apply_move(entry);
      break;
    case Entry::Type::sweep:
    case Entry::Type::start:
    case Entry::Type::gap:
      apply_sweep(entry);
      break;
    case Entry::Type::queue:
      break;
  }
}

void Replay::apply_to_run(const Entry& entry) {
  const uint64_t first = entry.type == Entry::Type::arrival ? entry.origin : entry.id;
  const uint64_t last = first + entry.run - 1;
  if (ids_.overlaps({first, last}) &&
      (hashes_.contains(hash_of_id(first)) || hashes_.contains(hash_of_id(last)))) {
    effort_ += entry.run / 16;
    for (uint32_t offset = 0; offset < entry.run; ++offset) {
      apply_to_id(entry, first + offset);
    }
  }
}

void Replay::apply_to_id(const Entry& entry, uint64_t id) {
  const QueueName* queue = entry.type == Entry::Type::copy ? queue_of(entry.label) : nullptr;
  if (queue != nullptr && entry.kind != EventKind::refused) {
    apply_to_copy(entry, {id, queue->id});
    return;
  }
  const auto origin = origins_.find(id);
  if (origin == origins_.end() && id != last_placed_.first) {
    return;
  }
  const size_t followed = origin != origins_.end() ? origin->second : last_placed_.second;
  Trail& trail = followed_[followed].trail;
  if (entry.type == Entry::Type::arrival) {
    const uint64_t placed = entry.placed + (id - entry.origin);
    trail.arrive(stream_, entry, placed, targets_of(entry), placed_);
    note_placed(entry, followed, placed);
  } else if (entry.type == Entry::Type::acceptance) {
    trail.accept(stream_, entry);
  } else if (entry.type == Entry::Type::duplicate) {
    trail.count_duplicates(entry);
  } else if (queue != nullptr) {
    trail.refuse(stream_, entry, *queue, id);
  }
}

void Replay::apply_to_copy(const Entry& entry, Copy copy) {
  if (const auto found = copies_.find(copy); found != copies_.end()) {
    const auto [followed, stay, passes_with_a_setback] = found->second;
    auto& [trail, first_passing] = followed_[followed];
    // The scan may not have come to it yet.
    if (passes_with_a_setback && entry.is_setback()) {
      first_passing = std::min(first_passing, copy.first);
    }
    trail.apply(stay, entry);
    if (trail.stays()[stay].is_over()) {
      copies_.erase(found);
    }
  }
}

void Replay::apply_move(const Entry& entry) {
  const auto origin = origins_.find(entry.origin);
  if (origin == origins_.end()) {
    return;
  }
  const QueueName* queue = queue_of(entry.label);
  std::optional<size_t> from;
  const auto copy = queue != nullptr ? copies_.find({entry.id, queue->id}) : copies_.end();
  if (copy != copies_.end() && copy->second.followed == origin->second) {
    from = copy->second.stay;
    // Each of these two may be followed by another move of the same copy.
    if (entry.kind != EventKind::edited && entry.kind != EventKind::transformed) {
      copies_.erase(copy);
    }
  }
  followed_[origin->second].trail.move(stream_, entry, queue, from, targets_of(entry), placed_);
  note_placed(entry, origin->second, entry.placed);
}

void Replay::note_placed(const Entry& entry, size_t followed, uint64_t id) {
  auto& [trail, first_passing] = followed_[followed];
  if (id < first_passing && sieve_.passing(entry, reading()).overlaps({id, id})) {
    first_passing = id;
  }
  const bool passes_with_a_setback =
      sieve_.seeks_setbacks() && sieve_.passing_in_any_state(entry, reading()).overlaps({id, id});
  last_placed_ = {id, followed};
  ids_.add(id);
  want(hash_of_id(id));
  want(start_hash);
  for (const size_t stay : placed_) {
    const uint64_t queue = trail.stays()[stay].queue->id;
    copies_[{id, queue}] = {followed, stay, passes_with_a_setback};
    want(hash_of_queue(queue));
  }
  effort_ += placed_.size() / 4 + (entry.kind == EventKind::transformed ? 1 : 0);
  placed_.clear();
  hashes_are_stale_ = true;
}

void Replay::apply_sweep(const Entry& entry) {
  const bool is_of_a_queue = entry.type == Entry::Type::sweep;
  if (is_of_a_queue && !hashes_.contains(hash_of_queue(entry.queue_id))) {
    return;
  }
  effort_ += copies_.size() / 64;
  boost::unordered::erase_if(copies_, [&](const auto& item) {
    const auto& [copy, whereabouts] = item;
    Trail& trail = followed_[whereabouts.followed].trail;
    if (!is_of_a_queue || copy.second == entry.queue_id) {
      trail.sweep(whereabouts.stay, entry);
    }
    // Nothing more can be heard of one that was swept before a start.
    return entry.type == Entry::Type::start && trail.stays()[whereabouts.stay].sweep;
  });
  hashes_are_stale_ = true;
}

const QueueName* Replay::queue_of(uint32_t label) {
  const auto [at, is_new] = labels_.try_emplace(label);
  if (const QueueName* queue = is_new ? reading().queue(label) : nullptr) {
    at->second = &*queues_.insert(*queue).first;
  }
  return at->second;
}

Trail::Queues Replay::targets_of(const Entry& entry) {
  targets_.clear();
  for (const uint32_t label : entry.targets) {
    if (const QueueName* queue = queue_of(label)) {
      targets_.push_back(queue);
    }
  }
  return targets_;
}

}  // namespace waybill::trace
