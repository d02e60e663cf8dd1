// One consumer or browser. A protocol's subclass writes its deliveries. Make it with
// std::make_shared, since a transaction keeps it until that ends. When it is destroyed, what is
// unsettled goes back and counts as delivered. The engine's thread only.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "protocols/jms/subscription.hpp"

namespace waybill::jms {

class Receiver : public Channel, public std::enable_shared_from_this<Receiver> {
 public:
  explicit Receiver(Wire& wire);

  // Nothing is delivered from inside this, or any other call here but a rejection or a commit.
  Result<> start(const Subscription& subscription);
  // No more comes, and a subscription that is not durable ends. What it has may still be settled.
  void stop();
  // The same, and all goes back that no transaction has settled. Tags above `last_seen` never
  // reached the application, and so do not count as delivered.
  void close(uint64_t last_seen = UINT64_MAX);

  // The most messages that may be unsettled, as a prefetch is. Zero lets nothing through.
  void set_window(uint32_t count) { session().set_window(count); }
  // How many more it may be sent from now on, as on an AMQP 1.0 link or for a pull. With `drains`,
  // drained() is called if there is nothing for it while credit is left, and the rest is then void.
  // In a cluster, some may be on their way when credit is lowered. Not for several queues at once.
  Result<> set_credit(uint32_t count, bool drains = false);

  // Tags count up from 1. A browser's deliveries are settled like any others, to no effect. Unknown
  // tags give `precondition_failed`, except with `and_earlier`.
  Result<> settle(uint64_t tag, bool and_earlier, Outcome outcome);
  size_t unsettled() const { return session().unacknowledged(); }

 protected:
  // None of these may call the engine, or destroy the receiver. Output that is backed up is seen
  // to.
  //
  // Content::of(delivery.message) reads it, and `delivery.earlier` counts its deliveries before
  // this one. `through` is the subscription's queue, or its first topic.
  virtual void take(const engine::Delivery& delivery, const Destination& through) = 0;
  // See set_credit(). A browser with no limit on credit gets it at the end of its queue, and stops.
  virtual void drained() {}
  // Its queue has been deleted, or its user may no longer read that.
  virtual void lost(const Error& why) = 0;

 private:
  friend class Transaction;

  void deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) final;
  void ran_dry(const engine::Consumer& consumer) final;
  void cancelled(const engine::Consumer& consumer) final;
  Result<> consume(engine::Queue& queue, const Destination& through);
  Result<> consume_matching(const Destination& pattern);
  void look_for_queues();
  Result<> check_free(uint64_t tag);
  // Those that are unsettled, and that no transaction has.
  std::vector<uint64_t> free_tags(uint64_t after, uint64_t last);

  Subscription subscription_;
  std::map<std::string, Destination, std::less<>> sources_;  // by the consumer's tag
  boost::unordered_flat_set<uint64_t> promised_;             // to a transaction
  uint64_t promised_up_to_ = 0;                              // no tag up to this one is free
  uint64_t topology_version_ = 0;                            // when wildcards were last matched
  Timer look_timer_;
};

}  // namespace waybill::jms
