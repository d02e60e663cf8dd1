// Hands out a queue's messages when not every consumer may have the first: some select, some only
// browse, or messages belong to groups. Each such consumer goes through the queue by itself, and
// sees a message once. A queue has a dealer only while it needs one. The engine's thread only.
#pragma once

#include "engine/groups.hpp"
#include "engine/queue.hpp"
#include "storage/scan.hpp"

namespace waybill::engine {

// How far one consumer has looked.
struct Search {
  Search(storage::QueueIndex& index, bool browses) : scan(index, !browses) {}

  storage::Scan scan;
  // By priority: the first message that it left because its group was another's.
  boost::container::flat_map<uint8_t, MessageId> first_left;
  bool has_closed_group = false;  // of which others may have left messages to it
};

class Dealer {
 public:
  explicit Dealer(Queue& queue) : queue_(queue) {}

  // Whether the queue must keep this stored message's group with one consumer.
  static bool is_grouped(const Queue& queue, Bytes encoded);

  void deal(MessageId fresh);
  // The consumer has left the queue. Returns whether a dealer is still needed.
  bool forget(const Consumer& consumer);
  // Another consumer has become the only active one.
  void open_groups();

 private:
  enum class Luck : uint8_t { served, none, unfinished };
  enum class Verdict : uint8_t { wanted, unwanted, undecided };

  Luck serve(Consumer& consumer, MessageId fresh);
  Luck search(Consumer& consumer, MessageId fresh);
  Verdict try_to_give(Consumer& consumer, const storage::Scan::Sight& sight, MessageId fresh);
  void note_given(const Consumer& consumer, MessageId id, Bytes group, bool is_last);
  void rewind_searches(MessageId not_before = {});

  Queue& queue_;
  Groups groups_;
  bool has_groups_ = false;
  int64_t work_left_ = 0;
};

}  // namespace waybill::engine
