#include "simulation/model.hpp"

#include <fmt/core.h>

namespace waybill::simulation {

void require(bool holds, std::string_view complaint, MessageId id) {
  if (!holds) {
    throw Violation(id == MessageId{}
                        ? std::string(complaint)
                        : fmt::format("message {} {}", std::to_underlying(id), complaint));
  }
}

size_t Model::begin_change() {
  current_ = changes_.size();
  changes_.emplace_back(true);
  return current_;
}

bool Model::learn(size_t change, bool happened) {
  return std::exchange(changes_[change], happened).value_or(happened) == happened;
}

void Model::declare(const std::string& queue, const Rules& rules) {
  queues_[queue] = {.rules = rules, .declared_by = current_};
}

std::vector<Model::Swept> Model::erase(const std::string& queue) {
  Queue& erased = queues_.at(queue);
  erased.erased_by = current_;
  std::vector<Swept> swept;
  for (const auto& [place, copy] : erased.copies) {
    swept.push_back({place.second, copy.stay, copy.is_certain()});
  }
  return swept;
}

void Model::add(const std::string& queue, MessageId id, const Stay& stay) {
  Queue& to = queues_.at(queue);
  const bool is_retried = stay.attempts > 0;
  const int lane = stay.part == Part::waiting
                       ? -std::min(stay.priority, to.rules.max_priority) - (is_retried ? 1 : 0)
                       : std::to_underlying(stay.part);
  to.copies[{lane, id}] = {
      .stay = stay, .added_by = current_, .lined_up = moment_, .delivered = is_retried};
}

Model::Copies::iterator Model::search(Copies& copies, MessageId id) {
  for (auto first = copies.begin(); first != copies.end();) {
    const int lane = first->first.first;
    if (const auto found = copies.find({lane, id}); found != copies.end()) {
      return found;
    }
    first = copies.lower_bound({lane + 1, MessageId{}});
  }
  return copies.end();
}

Model::Copies::iterator Model::find(Queue& queue, MessageId id) {
  const auto found = search(queue.copies, id);
  require(found != queue.copies.end(), "is in a queue that it has left or was never sent to", id);
  return found;
}

const Model::Stay& Model::stay(const std::string& queue, MessageId id) {
  Copy& copy = find(queues_.at(queue), id)->second;
  seen_present(copy, id);
  return copy.stay;
}

void Model::take_out(Queue& queue, Copies::iterator copy) {
  copy->second.removed_by = current_;
  copy->second.removed = moment_;
  queue.removed.insert(queue.copies.extract(copy));
}

Model::Stay Model::remove(const std::string& queue, MessageId id) {
  const Stay removed = stay(queue, id);
  take_out(queues_.at(queue), find(queues_.at(queue), id));
  return removed;
}

std::vector<Model::Swept> Model::purge(const std::string& queue, uint64_t count) {
  Queue& purged = queues_.at(queue);
  std::vector<Swept> swept;
  for (auto next = purged.copies.begin(); next != purged.copies.end();) {
    const auto copy = next++;
    const Stay& stay = copy->second.stay;
    if (!copy->second.held && (stay.part == Part::waiting || stay.part == Part::delayed)) {
      swept.push_back({copy->first.second, stay, copy->second.is_certain()});
      take_out(purged, copy);
    }
  }
  const uint64_t least = std::ranges::count_if(swept, &Swept::is_certain);
  require(count >= least && count <= swept.size(), "a purge counts wrong");
  return swept;
}

void Model::seen_present(Copy& copy, MessageId id) {
  for (const auto& [change, happened] : std::exchange(copy.doubts, {})) {
    require(learn(change, happened), "shows half of an atomic change", id);
  }
}

void Model::seen_absent(const Copy& copy, MessageId id) {
  if (copy.damaged) {
    return;
  }
  std::vector<Doubt> open;
  for (const Doubt& doubt : copy.doubts) {
    if (!changes_[doubt.change]) {
      open.push_back(doubt);
    } else if (changes_[doubt.change] != doubt.happened) {
      return;
    }
  }
  require(!copy.doubts.empty(), "is lost or out of order", id);
  require(!open.empty(), "is missing from an atomic change that happened", id);
  if (open.size() == 1) {
    changes_[open.front().change] = !open.front().happened;
  }
}

template <typename IsAbsent>
void Model::forget_absent(Queue& queue, Copies::iterator end, IsAbsent is_absent) {
  for (auto copy = queue.copies.begin(); copy != end;) {
    if (!copy->second.held && is_absent(copy->first.second, copy->second)) {
      seen_absent(copy->second, copy->first.second);
      copy = queue.copies.erase(copy);
    } else {
      ++copy;
    }
  }
}

void Model::set_held(Copy& copy, bool held) const {
  copy.held = held;
  copy.lined_up = moment_;
  copy.with_consumer_since.reset();
  copy.stay.setback.reset();
}

void Model::deliver(const std::string& queue, MessageId id, const Seen& seen, Time now) {
  Queue& from = queues_.at(queue);
  const auto found = find(from, id);
  Copy& copy = found->second;
  require(copy.stay.part == Part::waiting, "is delivered although it does not wait", id);
  require(!copy.held, "is delivered twice at once", id);
  require(copy.stay.serial == seen.serial, "has another's body", id);
  require(copy.stay.attempts == seen.attempts, "has the wrong number of attempts", id);
  require(copy.stay.expires > now, "is delivered after its time", id);
  require(seen.redelivered || !copy.delivered, "is redelivered with no flag", id);
  require(!seen.redelivered || copy.delivered || copy.maybe_delivered, "has a false flag", id);
  seen_present(copy, id);
  forget_absent(from, found, [](MessageId, const Copy&) { return true; });
  set_held(copy, true);
  copy.delivered = true;
  copy.with_consumer_since = now;
}

void Model::expire(const std::string& queue, MessageId id, Time now) {
  Copy& copy = find(queues_.at(queue), id)->second;
  require(!copy.held && copy.stay.expires <= now, "expires before its time", id);
  seen_present(copy, id);
  set_held(copy, true);
  copy.stay.setback = EventKind::shed;
}

void Model::requeue(const std::string& queue, MessageId id) {
  set_held(find(queues_.at(queue), id)->second, false);
}

Time Model::fail_delivery(const std::string& queue, MessageId id, EventKind how) {
  Copy& copy = find(queues_.at(queue), id)->second;
  const auto since = std::exchange(copy.with_consumer_since, std::nullopt);
  require(since.has_value(), "fails a delivery that it is not in", id);
  copy.stay.setback = how;
  return since.value_or(Time());
}

void Model::found_empty(const std::string& queue, Part part) {
  Queue& empty = queues_.at(queue);
  forget_absent(empty, empty.copies.end(),
                [&](MessageId, const Copy& copy) { return copy.stay.part == part; });
}

void Model::check_size(const std::string& queue, Part part, uint64_t size, Bytes cause) const {
  uint64_t least = 0;
  uint64_t most = 0;
  for (const auto& [place, copy] : queues_.at(queue).copies) {
    if (copy.stay.part == part && (cause.empty() || copy.stay.cause == cause)) {
      most += copy.held ? 0 : 1;
      least += copy.is_certain() ? 1 : 0;
    }
  }
  if (size < least || size > most) {
    throw Violation(fmt::format("part {} of {} has {} messages, not {} to {}",
                                std::to_underlying(part), queue, size, least, most));
  }
}

void Model::check_none_held_since(Time time) const {
  for (const auto& [name, queue] : queues_) {
    for (const auto& [place, copy] : queue.copies) {
      require(queue.erased_by || copy.with_consumer_since.value_or(storage::never) > time,
              "is held past the consumer timeout", place.second);
    }
  }
}

const Model::Stay& Model::found_on_walk(const std::string& queue, MessageId id, Moment since,
                                        bool is_damaged) {
  Queue& walked = queues_.at(queue);
  const auto removed = search(walked.removed, id);
  const bool has_just_left = removed != walked.removed.end() && removed->second.removed >= since;
  Copy& copy = (has_just_left ? removed : find(walked, id))->second;
  require(!copy.held || copy.lined_up >= since, "is listed while it is out of the order", id);
  require(copy.damaged || !is_damaged, "is listed as damaged", id);
  seen_present(copy, id);
  return copy.stay;
}

void Model::missed_on_walk(const std::string& queue, Part part, Moment since, Time now,
                           const std::function<bool(MessageId, const Stay&)>& is_missed) {
  Queue& walked = queues_.at(queue);
  forget_absent(walked, walked.copies.end(), [&](MessageId id, const Copy& copy) {
    const bool may_be_on_its_way = part == Part::delayed && copy.stay.due <= now;
    return copy.stay.part == part && copy.lined_up < since && !copy.damaged && !may_be_on_its_way &&
           is_missed(id, copy.stay);
  });
}

void Model::damage(uint64_t serial) {
  for (auto& [name, queue] : queues_) {
    for (auto& [place, copy] : queue.copies) {
      copy.damaged |= copy.stay.serial == serial;
    }
  }
}

Model::Stay Model::lose(const std::string& queue, MessageId id) {
  require(find(queues_.at(queue), id)->second.damaged, "is reported lost", id);
  return remove(queue, id);
}

void Model::restart_queue(Queue& queue) {
  for (auto& [place, copy] : std::exchange(queue.removed, {})) {
    if (!is_synced(copy.removed_by)) {
      copy.doubts.push_back({copy.removed_by, false});
      queue.copies[place] = copy;
    }
  }
  std::erase_if(queue.copies, [](const auto& item) { return !item.second.stay.persistent; });
  for (auto& [place, copy] : queue.copies) {
    if (!is_synced(copy.added_by)) {
      copy.doubts.push_back({copy.added_by, true});
    }
    if (copy.held) {
      set_held(copy, false);
    }
  }
}

void Model::restart(bool crashed) {
  if (!crashed) {
    synced_ = changes_.size();
  }
  std::ranges::fill(std::span(changes_).subspan(synced_), std::nullopt);
  for (auto& [name, queue] : queues_) {
    restart_queue(queue);
  }
  synced_ = changes_.size();  // whatever survived will be on disk
  if (crashed) {
    may_have_delivered();
  }
}

void Model::may_have_delivered() {
  for (auto& [name, queue] : queues_) {
    for (auto& [place, copy] : queue.copies) {
      copy.maybe_delivered = true;
    }
  }
}

void Model::found_queue(const std::string& queue, bool exists) {
  Queue& found = queues_.at(queue);
  if (exists) {
    require(found.rules.durable && !(found.erased_by && happened(*found.erased_by).has_value()),
            "a queue is back");
    found.erased_by.reset();
    changes_[found.declared_by] = true;
  } else {
    require(!found.rules.durable || found.erased_by || !happened(found.declared_by).has_value(),
            "a queue is lost");
    queues_.erase(queue);
  }
}

std::vector<std::string> Model::queues() const {
  std::vector<std::string> names;
  names.reserve(queues_.size());
  for (const auto& [name, queue] : queues_) {
    names.push_back(name);
  }
  return names;
}

}  // namespace waybill::simulation
