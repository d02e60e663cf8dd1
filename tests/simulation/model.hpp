// What the queues must hold, kept in plain maps and with no knowledge of the storage.
//
// A crash leaves each change that was not known to be synced in doubt: it happened or it did not,
// as a whole. The model learns which from what it sees later, and objects to a message that is
// missing with no doubt to excuse it, that nobody sent, that is out of order, or that shows half a
// change.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "storage/entry.hpp"

namespace waybill::simulation {

struct Violation : std::runtime_error {
  using runtime_error::runtime_error;
};

void require(bool holds, std::string_view complaint, MessageId id = {});

class Model {
 public:
  struct Published {
    uint64_t serial = 0;
    uint8_t priority = 0;
    bool persistent = false;
    Time expires = storage::never;
  };

  struct Seen {
    uint64_t serial;
    bool redelivered;
  };

  // All that follows until the next call is one atomic change, or more of an earlier one.
  size_t begin_change();
  void continue_change(size_t change) { current_ = change; }
  size_t changes() const { return changes_.size(); }
  void synced_up_to(size_t changes) { synced_ = std::max(synced_, changes); }

  void declare(const std::string& queue, bool durable);
  void erase(const std::string& queue);
  void add(const std::string& queue, MessageId id, const Published& published);
  // For good.
  Published remove(const std::string& queue, MessageId id);
  void purge(const std::string& queue);

  // These take a waiting message out of the order, and put one back.
  void deliver(const std::string& queue, MessageId id, const Seen& seen, Time now);
  void expire(const std::string& queue, MessageId id, Time now);
  void requeue(const std::string& queue, MessageId id);

  void found_empty(const std::string& queue);
  void check_size(const std::string& queue, uint64_t size) const;

  // The message's record has been damaged, so it may be missing or be reported lost.
  void damage(uint64_t serial);
  void lose(const std::string& queue, MessageId id);

  void restart(bool crashed);
  void may_have_delivered();
  // After a restart, for each of queues().
  void found_queue(const std::string& queue, bool exists);
  std::vector<std::string> queues() const;

 private:
  // The message is there only if this change has this outcome.
  struct Doubt {
    size_t change;
    bool happened;
  };

  struct Copy {
    Published published;
    size_t added_by = 0;
    size_t removed_by = 0;
    bool held = false;
    bool delivered = false;
    bool maybe_delivered = false;
    bool damaged = false;
    std::vector<Doubt> doubts;
  };

  using Place = std::pair<int, MessageId>;  // in the order of delivery
  using Copies = std::map<Place, Copy>;

  struct Queue {
    bool durable = false;
    size_t declared_by = 0;
    std::optional<size_t> erased_by;
    Copies copies;
    Copies removed;  // perhaps not on disk yet
  };

  bool is_synced(size_t change) const { return change < synced_; }
  Copies::iterator find(Queue& queue, MessageId id);
  void seen_present(Copy& copy, MessageId id);
  void seen_absent(const Copy& copy, MessageId id);
  void skip_waiting(Queue& queue, Copies::iterator end);
  void restart_queue(Queue& queue);

  std::map<std::string, Queue> queues_;
  std::vector<std::optional<bool>> changes_;  // whether each that was in doubt happened
  size_t current_ = 0;
  size_t synced_ = 0;
};

}  // namespace waybill::simulation
