// A connection's subscriptions, and the frames that start, settle and end them. The engine's thread
// only.
#pragma once

#include "protocols/stomp/subscription.hpp"

namespace waybill::stomp {

struct Settlement {
  DeliveryId delivery;
  engine::Outcome outcome;
};

class Subscriptions {
 public:
  // With temporary queues, and those that have ended with messages unacknowledged.
  static constexpr size_t max_count = 4096;

  explicit Subscriptions(Wire& wire) : wire_(wire) {}

  Result<> subscribe(const Frame& frame);
  Result<> unsubscribe(const Frame& frame);
  // The name of the queue behind "/temp-queue/NAME", which is declared and subscribed to at need.
  Result<Bytes> temporary_queue(Bytes text);

  // What an ACK or NACK asks for.
  Result<Settlement> read_settlement(const Frame& frame);
  // Fails if the delivery is not there to be settled.
  Result<> check(const DeliveryId& delivery);
  // Does nothing if it is not.
  void settle(const Settlement& settlement);

  // What is unacknowledged goes back to its queue.
  void clear();

 private:
  Result<> check_room(Bytes name) const;
  Result<Subscription*> add(Subscription::Request request, engine::Queue& queue);
  Subscription* find_named(const Frame& frame) const;
  void forget(Subscription& subscription);

  Wire& wire_;
  boost::unordered_flat_map<uint64_t, std::unique_ptr<Subscription>> all_;  // by serial
  TextMap<Subscription*> active_;                                           // by name
  uint64_t last_serial_ = 0;
  // Of a frame that waits for another engine of the cluster, and will be offered again.
  std::unique_ptr<Subscription> starting_;
  std::string doomed_;
};

}  // namespace waybill::stomp
