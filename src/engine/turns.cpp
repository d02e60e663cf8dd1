#include "engine/turns.hpp"

namespace waybill::engine {

uint8_t Turns::line_up(uint64_t object, uint8_t wanted, MessageId id) {
  uint8_t lane = wanted;
  if (const auto turn = turns_.find(object); turn != turns_.end()) {
    lane = std::min(lane, turn->second.lowest_lane);
  }
  MessageId oldest_of_all = id;
  const auto mind = [&](uint8_t its_lane, MessageId oldest) {
    oldest_of_all = std::min(oldest_of_all, oldest);
    if (its_lane < lane && marks_.may_wait(object, its_lane, oldest)) {
      lane = its_lane;
    }
  };
  index_.for_each_front(mind);
  if (index_.held() == 0) {
    unanswered_.clear();
  }
  for (const auto& [its_lane, unanswered] : unanswered_) {
    mind(its_lane, unanswered.oldest);
  }
  marks_.add(object, lane, id, oldest_of_all, index_.ready().count + index_.held());
  return lane;
}

Turns::Answer Turns::ask(uint64_t object, const storage::Entry& front) {
  const auto lane = static_cast<uint8_t>(front.priority);
  const auto turn = turns_.find(object);
  if (turn == turns_.end()) {
    if (turns_.size() >= most_turns && lane != retry_lane) {
      return Answer::full;
    }
    claim(object, front.id, lane);
    return Answer::go;
  }
  if (turn->second.owner == front.id) {
    return Answer::go;
  }
  if (held_count_ >= most_held) {
    return Answer::full;
  }
  turn->second.lowest_lane = std::min(turn->second.lowest_lane, lane);
  held_[object].push_back(index_.hold(index_.extract(lane, front.id).value()));
  ++held_count_;
  return Answer::held;
}

void Turns::note_sent(const storage::Entry& front) {
  const auto lane = static_cast<uint8_t>(front.priority);
  Unanswered& ids = unanswered_.try_emplace(lane, Unanswered{front.id, front.id}).first->second;
  ids = {std::min(ids.oldest, front.id), front.id};
}

void Turns::note_answered(const storage::Entry& entry) {
  const auto found = unanswered_.find(static_cast<uint8_t>(entry.priority));
  if (found != unanswered_.end() && entry.id >= found->second.newest) {
    unanswered_.erase(found);
  } else if (found != unanswered_.end()) {
    found->second.oldest = entry.id + 1;
  }
}

bool Turns::is_taken(uint64_t object, MessageId id) const {
  const auto turn = turns_.find(object);
  return turn != turns_.end() && turn->second.owner != id;
}

void Turns::claim(uint64_t object, MessageId id, uint8_t lane) {
  if (turns_.try_emplace(object, Turn{id, lane}).second) {
    objects_[id] = object;
  }
}

void Turns::hand_on(MessageId from, MessageId to) {
  if (const auto owned = objects_.find(from); owned != objects_.end()) {
    const uint64_t object = owned->second;
    objects_.erase(owned);
    objects_[to] = object;
    turns_.at(object).owner = to;
  }
}

bool Turns::end(MessageId id) {
  const auto owned = objects_.find(id);
  if (owned == objects_.end()) {
    return false;
  }
  const uint64_t object = owned->second;
  const auto behind = held_.find(object);
  if (behind == held_.end()) {
    objects_.erase(owned);
    turns_.erase(object);
    return true;
  }
  const storage::Entry next = index_.take(behind->second.front());
  behind->second.pop_front();
  --held_count_;
  if (behind->second.empty()) {
    held_.erase(behind);
  }
  index_.put_back(next);
  hand_on(id, next.id);
  return true;
}

std::vector<storage::Entry> Turns::held_entries(storage::Holds& holds) const {
  std::vector<storage::Entry> entries;
  entries.reserve(held_count_);
  for (const auto& [object, behind] : held_) {
    for (const storage::HoldId hold : behind) {
      entries.push_back(holds[hold].entry);
    }
  }
  std::ranges::sort(entries, {}, &storage::Entry::id);
  return entries;
}

std::optional<storage::Entry> Turns::extract(storage::Holds& holds, uint64_t object, MessageId id) {
  const auto behind = held_.find(object);
  if (behind == held_.end()) {
    return std::nullopt;
  }
  const auto found = std::ranges::find(behind->second, id,
                                       [&](storage::HoldId hold) { return holds[hold].entry.id; });
  if (found == behind->second.end()) {
    return std::nullopt;
  }
  const storage::Entry entry = index_.take(*found);
  behind->second.erase(found);
  --held_count_;
  if (behind->second.empty()) {
    held_.erase(behind);
  }
  return entry;
}

void Turns::recall() {
  std::vector<storage::Entry> entries;
  for (const auto& [object, behind] : std::exchange(held_, {})) {
    for (const storage::HoldId hold : behind) {
      entries.push_back(index_.take(hold));
    }
  }
  held_count_ = 0;
  // Newest first is the cheap order.
  std::ranges::sort(entries, std::greater(), &storage::Entry::id);
  for (const storage::Entry& entry : entries) {
    index_.put_back(entry);
  }
}

void Turns::keep_only(const boost::unordered_flat_set<MessageId>& ids) {
  erase_if(objects_, [&](const auto& owned) { return !ids.contains(owned.first); });
  erase_if(turns_, [&](const auto& turn) { return !ids.contains(turn.second.owner); });
}

}  // namespace waybill::engine
