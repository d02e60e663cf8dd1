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
  changes_.emplace_back();
  return current_;
}

void Model::declare(const std::string& queue, bool durable) {
  queues_[queue] = {.durable = durable, .declared_by = current_};
}

void Model::erase(const std::string& queue) {
  queues_.at(queue).erased_by = current_;
}

void Model::add(const std::string& queue, MessageId id, const Published& published) {
  queues_.at(queue).copies[{-published.priority, id}] = {published, current_};
}

Model::Copies::iterator Model::find(Queue& queue, MessageId id) {
  // It hops from one priority to the next.
  for (auto lane = queue.copies.begin(); lane != queue.copies.end();) {
    const int priority = lane->first.first;
    if (const auto found = queue.copies.find({priority, id}); found != queue.copies.end()) {
      return found;
    }
    lane = queue.copies.lower_bound({priority + 1, MessageId{}});
  }
  require(false, "is in a queue that it has left or was never sent to", id);
  return queue.copies.end();
}

Model::Published Model::remove(const std::string& queue, MessageId id) {
  Queue& from = queues_.at(queue);
  auto node = from.copies.extract(find(from, id));
  node.mapped().removed_by = current_;
  return from.removed.insert(std::move(node)).position->second.published;
}

void Model::purge(const std::string& queue) {
  std::vector<MessageId> waiting;
  for (const auto& [place, copy] : queues_.at(queue).copies) {
    if (!copy.held) {
      waiting.push_back(place.second);
    }
  }
  for (const MessageId id : waiting) {
    remove(queue, id);
  }
}

void Model::seen_present(Copy& copy, MessageId id) {
  for (const auto& [change, happened] : std::exchange(copy.doubts, {})) {
    require(changes_[change].value_or(happened) == happened, "shows half of an atomic change", id);
    changes_[change] = happened;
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

void Model::skip_waiting(Queue& queue, Copies::iterator end) {
  for (auto copy = queue.copies.begin(); copy != end;) {
    if (copy->second.held) {
      ++copy;
    } else {
      seen_absent(copy->second, copy->first.second);
      copy = queue.copies.erase(copy);
    }
  }
}

void Model::deliver(const std::string& queue, MessageId id, const Seen& seen, Time now) {
  Queue& from = queues_.at(queue);
  const auto found = find(from, id);
  Copy& copy = found->second;
  require(!copy.held, "is delivered twice at once", id);
  require(copy.published.serial == seen.serial, "has another's body", id);
  require(copy.published.expires > now, "is delivered after its time", id);
  require(seen.redelivered || !copy.delivered, "is redelivered with no flag", id);
  require(!seen.redelivered || copy.delivered || copy.maybe_delivered, "has a false flag", id);
  seen_present(copy, id);
  skip_waiting(from, found);
  copy.held = copy.delivered = true;
}

void Model::expire(const std::string& queue, MessageId id, Time now) {
  Copy& copy = find(queues_.at(queue), id)->second;
  require(!copy.held && copy.published.expires <= now, "expires before its time", id);
  seen_present(copy, id);
  copy.held = true;
}

void Model::requeue(const std::string& queue, MessageId id) {
  find(queues_.at(queue), id)->second.held = false;
}

void Model::found_empty(const std::string& queue) {
  Queue& empty = queues_.at(queue);
  skip_waiting(empty, empty.copies.end());
}

void Model::check_size(const std::string& queue, uint64_t size) const {
  uint64_t least = 0;
  uint64_t most = 0;
  for (const auto& [place, copy] : queues_.at(queue).copies) {
    most += copy.held ? 0 : 1;
    least += copy.held || copy.damaged || !copy.doubts.empty() ? 0 : 1;
  }
  if (size < least || size > most) {
    throw Violation(fmt::format("{} has {} messages, not {} to {}", queue, size, least, most));
  }
}

void Model::damage(uint64_t serial) {
  for (auto& [name, queue] : queues_) {
    for (Copies* copies : {&queue.copies, &queue.removed}) {
      for (auto& [place, copy] : *copies) {
        copy.damaged |= copy.published.serial == serial;
      }
    }
  }
}

void Model::lose(const std::string& queue, MessageId id) {
  require(find(queues_.at(queue), id)->second.damaged, "is reported lost", id);
  remove(queue, id);
}

void Model::restart_queue(Queue& queue) {
  for (auto& [place, copy] : std::exchange(queue.removed, {})) {
    if (!is_synced(copy.removed_by)) {
      copy.doubts.push_back({copy.removed_by, false});
      queue.copies[place] = copy;
    }
  }
  std::erase_if(queue.copies, [](const auto& item) { return !item.second.published.persistent; });
  for (auto& [place, copy] : queue.copies) {
    if (!is_synced(copy.added_by)) {
      copy.doubts.push_back({copy.added_by, true});
    }
    copy.held = false;
  }
}

void Model::restart(bool crashed) {
  if (!crashed) {
    synced_ = changes_.size();
  }
  for (auto& [name, queue] : queues_) {
    restart_queue(queue);
  }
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
    require(found.durable && !(found.erased_by && is_synced(*found.erased_by)), "a queue is back");
    found.erased_by.reset();
  } else {
    require(!found.durable || found.erased_by || !is_synced(found.declared_by), "a queue is lost");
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
