// Copies retained messages into a session's queue for its new subscriptions, a slice whenever the
// last has been delivered. The copies go after what waited before the subscription, and ahead of
// all else. The engine's thread only.
#pragma once

#include <list>

#include "engine/queue.hpp"
#include "engine/user.hpp"
#include "protocols/mqtt/decoder.hpp"
#include "protocols/mqtt/notes.hpp"

namespace waybill::mqtt {

class Replay {
 public:
  // `go_on` is called when advance() is worth calling again.
  Replay(engine::Context& context, engine::Queue& queue, Notes& notes, std::function<void()> go_on)
      : context_(context), queue_(queue), notes_(notes), timer_(context.clock, std::move(go_on)) {}

  void add(Bytes filter, const Options& options);
  void restore(Bytes filter, Bytes note);
  void remove(Bytes filter);

  // Returns whether all has been copied. It is only what this user may read.
  bool advance(const engine::User& user);
  // Whether a message of the queue must wait for the copies.
  bool precedes(MessageId id) const { return id >= since_; }
  void note_delivery() { timer_.start_within(1ms); }

 private:
  struct Task {
    std::string filter;
    Options options;
    engine::Retained::Cursor cursor;
  };

  void note(const Task& task);

  engine::Context& context_;
  engine::Queue& queue_;
  Notes& notes_;
  std::list<Task> tasks_;
  MessageId since_{UINT64_MAX};  // of the first subscription
  Timer timer_;
};

}  // namespace waybill::mqtt
