// One subscription of a session to a queue. The engine's thread only.
#pragma once

#include <memory>
#include <string>

#include "base/containers.hpp"
#include "message/selector.hpp"

namespace waybill::engine {

class Queue;
class Session;
struct Search;

// What a consumer may ask for in its arguments, besides a priority.
namespace asking {
inline constexpr Bytes selector = "x-selector";  // a binding may too
inline constexpr Bytes browse = "x-browse";
inline constexpr Bytes single_active = "x-single-active";  // the others stand by
}  // namespace asking

// As ActiveMQ names it.
inline constexpr Bytes default_dead_letter_queue = "ActiveMQ.DLQ";

// How a delivery ends. Where its queue has a retry policy, all but the first four are failures.
enum class Outcome : uint8_t {
  acknowledge,
  pass_on,  // its successors have been placed, and their events say so
  unseen,   // it goes back, and this delivery does not count
  release,  // it goes back through no fault of its own
  requeue,
  reject,
  time_out,
  give_up,  // a rejection after which it is never just dropped
};

inline bool is_blameless(Outcome outcome) {
  return outcome == Outcome::unseen || outcome == Outcome::release;
}

// How many deliveries a consumer may have in all, whether or not it settles them. The counts are
// absolute, so that two engines can agree on them while deliveries are on their way.
struct Credit {
  static constexpr uint64_t unlimited = UINT64_MAX;

  uint64_t used = 0;
  uint64_t limit = unlimited;
  uint32_t grant = 0;   // counts the changes
  bool drains = false;  // the rest is void as soon as the queue has nothing for it
};

struct Subscribed;
struct Waiting;
struct Draining;

// It waits in its queue's line for a message, or in its session's for room, or in neither when its
// own prefetch or credit is used up, or another is the queue's single active consumer.
struct Consumer : Link<Subscribed>, Link<Waiting>, Link<Draining> {
  bool is_waiting() const { return Link<Waiting>::is_linked(); }
  bool has_credit() const {
    return (prefetch == 0 || unacknowledged < prefetch) && credit.used < credit.limit;
  }
  bool searches() const { return browses || !selector.is_blank(); }

  Session* session = nullptr;
  Queue* queue = nullptr;
  std::string tag;
  std::string arguments;  // a table
  int64_t priority = 0;
  uint64_t last_tag = 0;  // of its latest delivery
  uint32_t prefetch = 0;  // zero: no limit
  uint32_t unacknowledged = 0;
  Credit credit;
  bool acknowledges = true;
  bool exclusive = false;
  bool chooses = false;  // for each message, how it takes it
  bool browses = false;
  bool wants_to_be_sole = false;
  bool is_patient = false;  // only its queue's own consumer timeout applies
  Selector selector;
  std::shared_ptr<Search> search;  // see dealer.hpp
  uint64_t examined = 0;           // messages, by that search
};

}  // namespace waybill::engine
