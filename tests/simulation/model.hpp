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
#include "trace/event.hpp"

namespace waybill::simulation {

struct Violation : std::runtime_error {
  using runtime_error::runtime_error;
};

void require(bool holds, std::string_view complaint, MessageId id = {});

inline constexpr std::array all_parts{Part::waiting, Part::parked, Part::delayed, Part::original};

class Model {
 public:
  struct Rules {
    bool durable = false;
    uint8_t max_priority = 0;
    bool retries = false;
  };

  // One message in one queue.
  struct Stay {
    uint64_t serial = 0;
    uint8_t priority = 0;  // its own
    bool persistent = false;
    bool filtered = false;  // its final failure lets a copy pass the duplicate filter
    std::optional<Duration> ttl;
    MessageId origin{};
    Part part = Part::waiting;
    int64_t attempts = 0;
    Time due;
    Time expires = storage::never;
    Bytes cause;                       // of its parking
    std::optional<EventKind> setback;  // why it is on its way out
  };

  struct Seen {
    uint64_t serial;
    int64_t attempts;
    bool redelivered;
  };

  // One that went with all the others of its queue.
  struct Swept {
    MessageId id;
    Stay stay;
    bool is_certain;  // it was there, in the order and readable
  };

  // Orders what the model is told. Any change from now on is at or after the one returned.
  enum class Moment : uint64_t {};
  Moment next_moment() { return moment_ = Moment{std::to_underlying(moment_) + 1}; }

  // All that follows until the next call is one atomic change, or more of an earlier one.
  size_t begin_change();
  void continue_change(size_t change) { current_ = change; }
  size_t change() const { return current_; }
  size_t changes() const { return changes_.size(); }
  void synced_up_to(size_t changes) { synced_ = std::max(synced_, changes); }
  // Nothing while it is in doubt.
  std::optional<bool> happened(size_t change) const { return changes_[change]; }
  // False if the opposite is known.
  bool learn(size_t change, bool happened);

  void declare(const std::string& queue, const Rules& rules);
  std::vector<Swept> erase(const std::string& queue);
  const Rules& rules(const std::string& queue) const { return queues_.at(queue).rules; }
  bool is_erased(const std::string& queue) const { return queues_.at(queue).erased_by.has_value(); }

  void add(const std::string& queue, MessageId id, const Stay& stay);
  // The engine has shown that it is there.
  const Stay& stay(const std::string& queue, MessageId id);
  // For good.
  Stay remove(const std::string& queue, MessageId id);
  std::vector<Swept> purge(const std::string& queue, uint64_t count);

  // These take a waiting message out of the order, and put one back.
  void deliver(const std::string& queue, MessageId id, const Seen& seen, Time now);
  void expire(const std::string& queue, MessageId id, Time now);
  void requeue(const std::string& queue, MessageId id);
  // Returns when it was delivered.
  Time fail_delivery(const std::string& queue, MessageId id, EventKind how);

  void found_empty(const std::string& queue, Part part = Part::waiting);
  // With a cause, of those alone that are parked for it.
  void check_size(const std::string& queue, Part part, uint64_t size, Bytes cause = {}) const;
  void check_none_held_since(Time time) const;

  // For a walk through a part, which began at `since` while the queue went on with its work.
  const Stay& found_on_walk(const std::string& queue, MessageId id, Moment since, bool is_damaged);
  // Those that the walk would have met, had they been there all along, are not there.
  void missed_on_walk(const std::string& queue, Part part, Moment since, Time now,
                      const std::function<bool(MessageId, const Stay&)>& is_missed);

  // The message's record has been damaged, so it may be missing or be reported lost.
  void damage(uint64_t serial);
  Stay lose(const std::string& queue, MessageId id);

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
    bool is_certain() const { return !held && !damaged && doubts.empty(); }

    Stay stay;
    size_t added_by = 0;
    size_t removed_by = 0;
    Moment lined_up{};  // or taken out of the order
    Moment removed{};
    std::optional<Time> with_consumer_since;
    bool held = false;
    bool delivered = false;
    bool maybe_delivered = false;
    bool damaged = false;
    std::vector<Doubt> doubts;
  };

  // Those that wait come first, in the order of delivery. Each other part has one lane.
  using Place = std::pair<int, MessageId>;
  using Copies = std::map<Place, Copy>;

  struct Queue {
    Rules rules;
    size_t declared_by = 0;
    std::optional<size_t> erased_by;
    Copies copies;
    Copies removed;  // perhaps not on disk yet
  };

  bool is_synced(size_t change) const { return change < synced_; }
  static Copies::iterator search(Copies& copies, MessageId id);
  static Copies::iterator find(Queue& queue, MessageId id);
  void take_out(Queue& queue, Copies::iterator copy);
  void set_held(Copy& copy, bool held) const;
  void seen_present(Copy& copy, MessageId id);
  void seen_absent(const Copy& copy, MessageId id);
  template <typename IsAbsent>
  void forget_absent(Queue& queue, Copies::iterator end, IsAbsent is_absent);
  void restart_queue(Queue& queue);

  std::map<std::string, Queue> queues_;
  std::vector<std::optional<bool>> changes_;  // whether each happened
  size_t current_ = 0;
  size_t synced_ = 0;
  Moment moment_{};
};

}  // namespace waybill::simulation
