// What a consumer asks for, and the queues that this takes. The engine's thread only.
#pragma once

#include "protocols/jms/wire.hpp"

namespace waybill::jms {

// Where messages go that a client has given up on, unless their queue says otherwise.
using engine::default_dead_letter_queue;

struct Subscription {
  // Several make a composite. A queue's name may have wildcards, except in a cluster.
  std::vector<Destination> from;
  std::string selector;  // a mistake gives `malformed`, with its position

  // Of a topic. With a name it is durable, shared or both. A durable one that is not shared needs a
  // client id, and fails with `resource_locked` while it has a consumer. One whose topic, selector
  // or `no_local` has changed starts afresh.
  std::string name;
  bool is_durable = false;
  bool is_shared = false;
  bool is_global = false;  // the client id is no part of a shared one's name
  bool no_local = false;

  // Of a queue.
  bool browses = false;
  bool is_exclusive = false;  // the others stand by
  int64_t priority = 0;

  bool acknowledges = true;  // else each message is settled as it is sent
  std::string tag = "jms";   // what an administrator sees
  // See Receiver. Nothing: no limit.
  std::optional<uint32_t> window;
  std::optional<uint32_t> credit;
};

// The name of the queue behind a subscription that has a name, as in Artemis.
std::string subscription_queue(Bytes client_id, Bytes name, bool is_durable = true);

// The topics, selector and `no_local` of a durable subscription, or nothing if there is none.
std::optional<Subscription> find_durable(Wire& wire, Bytes name, bool is_global = false);
// Deletes a durable subscription: `not_found` if there is none, and `precondition_failed` while it
// has a consumer.
Result<> unsubscribe(Wire& wire, Bytes name, bool is_global = false);

Result<> check_queue_name(Bytes name);
// Finds a queue, or declares it if it is of the kind for that and the user may.
Result<engine::Queue*> find_or_declare(Wire& wire, const Destination& queue);
// The same for a consumer, so it needs the right to read. A virtual topic's queue is bound.
Result<engine::Queue*> queue_to_read(Wire& wire, const Destination& queue);
// The queue of a subscription to topics or exchanges, with its bindings.
Result<engine::Queue*> queue_for_topics(Wire& wire, const Subscription& subscription);
// Its selector and `no_local`.
TableWriter binding_arguments(Wire& wire, const Subscription& subscription);
// Binds a queue, in place of a binding with the same key and another selector. With
// `keeps_selector`, one that asks for none leaves that as it is.
Result<> bind_in_place(Wire& wire, const engine::BindingDeclaration& wanted, bool keeps_selector);
// Binds a virtual topic's queue. For another it does nothing.
Result<> bind_to_feed(Wire& wire, const Destination& queue);

// Call it before Outcome::give_up, where clients expect ActiveMQ's dead-letter queue to appear. It
// fails only with `pending`: without the queue, the message is parked.
Result<> declare_default_dead_letter_queue(Wire& wire);

}  // namespace waybill::jms
