// Puts a message into queues, and records that. The engine's thread only.
#pragma once

#include "engine/context.hpp"
#include "engine/publication.hpp"

namespace waybill::engine {

struct Placement {
  MessageId id{};
  bool accepted = false;  // by some queue
  bool refused = false;   // by some queue that is full
  bool journaled = false;
  Homes homes = 0;           // that it is on its way to
  Queue* lagging = nullptr;  // one that is past the backlog limit although it has consumers
};

// For a routed message. `cause` is its arrival, or what happened to its predecessor. `terms` has
// the host, and may have a route and a due time.
Placement place(Context& context, const Publication& publication, const Targets& targets,
                Event&& cause, Placing&& terms);

// A stored message on its way to another place, with the annotations that it will have there.
class Successor {
 public:
  // How much of its life in the queue goes along.
  enum class Keeps : uint8_t { nothing, attempts, everything };

  Successor(const Message& before, MessageId id, Keeps keeps);

  TableWriter& annotations() { return annotations_; }
  const Message& message() {
    message_.annotations = annotations_.view();
    return message_;
  }
  void set_properties(Bytes properties) { message_.properties = properties; }
  void set_body(Bytes body) { message_.body = body; }
  void readdress(Bytes exchange, Bytes routing_key) {
    message_.exchange = exchange;
    message_.routing_key = routing_key;
  }

 private:
  Message message_;
  TableWriter annotations_;
};

// These put a message into one part of one queue, whatever its length limits. `cause` is what
// happened to its predecessor.
//
// One that has been tried before goes ahead of the others of its priority.
Placement put_in_line(Context& context, Queue& queue, const Message& message, Event&& cause);
Placement put_off(Context& context, Queue& queue, const Message& message, Time due, Event&& cause);
// It is counted under `group`, or else under `why`.
Placement park(Context& context, Queue& queue, Successor& successor, Bytes why, Event&& cause,
               Bytes group = {});
// For one that another engine has sent, and whose sender cannot be told that the queue is full.
Placement park_arrival(Context& context, Queue& queue, const Message& message, Bytes why,
                       Event&& cause);
// For one from another journal's backup, which keeps the lane and the expiry that it had.
void put_back(Context& context, Queue& queue, const Message& message, Part part,
              const storage::Entry& before, Event&& cause);
Placement keep_original(Context& context, Queue& queue, const Message& message, Event&& cause);

}  // namespace waybill::engine
