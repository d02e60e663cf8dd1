// One ordered conversation of a client, such as an AMQP channel: what it publishes, its consumers,
// and what it has yet to acknowledge. The engine's thread only.
#pragma once

#include "engine/client.hpp"
#include "engine/deliveries.hpp"
#include "engine/placement.hpp"
#include "engine/transaction.hpp"

namespace waybill::engine {

struct Delivery {
  uint64_t tag;
  bool redelivered;
  Message message;  // valid during the call that gets it
  MessageId id{};
  uint32_t earlier = 0;  // deliveries of it, as far as is known
};

uint32_t count_earlier(const Queue::Front& front, const Message& message);

// What a consumer that chooses has done with a message.
enum class Taken : uint8_t {
  unsettled,  // it has been sent, so it no longer expires
  settled,
  declined,  // it cannot be sent, and leaves as a rejected one does that is not retried
  later,     // it stays, and the session gets nothing until its window is set again
};

class Session : public Link<Session>, public Link<Getting> {
 public:
  // Deliveries in flight take memory, so they have a limit even where the client sets none.
  static constexpr size_t max_unacknowledged = 1'000'000;

  // What an administrator sees of it, besides what the engine knows.
  struct Details {
    uint16_t number = 0;
    uint32_t consumer_prefetch = 0;
    bool confirms = false;
    uint64_t unconfirmed = 0;
  };

  // No call may come back into the engine.
  class Outlet {
   public:
    virtual ~Outlet() = default;
    virtual void deliver(const Consumer& consumer, const Delivery& delivery) = 0;
    // In place of deliver(), for a consumer that chooses.
    virtual Taken offer(const Consumer& /*consumer*/, const Delivery& /*delivery*/) {
      return Taken::declined;
    }
    // `remaining` is what the queue still has.
    virtual void deliver_got(const Delivery& delivery, uint64_t remaining) = 0;
    virtual void return_unroutable(const Message& message) = 0;
    // Its queue has been deleted, or its user may no longer read that.
    virtual void cancelled(const Consumer& consumer) = 0;
    // Its credit drains, and its queue has nothing for it. A browser with no limit then ends.
    virtual void ran_dry(const Consumer& /*consumer*/) {}
    virtual Details details() const { return {}; }
  };

  using Published = engine::Published;

  struct Subscription {
    Bytes tag;
    bool acknowledges = true;
    bool exclusive = false;
    uint32_t prefetch = 0;
    Table arguments;
    bool chooses = false;
    bool is_patient = false;
    Credit credit;
  };

  // By tag. Most sessions have one, for which a hash table would take a kilobyte.
  using Consumers = std::map<std::string, std::unique_ptr<Consumer>, std::less<>>;

  using Got = engine::Got;

  Session(Client& client, Outlet& outlet);
  // Requeues what is unacknowledged.
  ~Session();

  Client& client() const { return client_; }
  Details details() const { return outlet_.details(); }
  const Consumers& consumers() const { return consumers_; }
  size_t unacknowledged() const { return deliveries_.size(); }
  uint32_t prefetch() const { return prefetch_ == UINT32_MAX ? 0 : prefetch_; }
  const Transaction* transaction() const { return transaction_.get(); }

  // The client must have been admitted. The message is copied.
  Result<Published> publish(Publication& publication, bool mandatory);

  Result<> consume(Queue& queue, const Subscription& subscription);
  const Consumer* find_consumer(Bytes tag) const { return find_in(consumers_, tag); }
  // What it was given stays unacknowledged. An unknown tag is no error.
  void cancel(Bytes tag);
  bool is_consuming() const { return !consumers_.empty() || deliveries_.size() > 0; }

  // After `not_yet`, the client is resumed when it is worth asking again.
  Result<Got> get(Queue& queue, bool acknowledges);

  // With `and_earlier`, tag zero means all.
  Result<> settle(uint64_t tag, bool and_earlier, Outcome outcome);
  // A rejection that says why. Not in a transaction.
  Result<> settle_as_failed(uint64_t tag, Failure failure);
  bool is_unsettled(uint64_t tag);
  std::vector<uint64_t> unsettled_tags(uint64_t after, uint64_t last);
  void requeue_all();
  // Whether the journal has been told of a settlement.
  bool has_settled_durably() const { return settled_durably_; }

  // The limit for all its consumers together. Zero: none.
  void set_prefetch(uint32_t count) { set_window(count == 0 ? UINT32_MAX : count); }
  // The same, but zero lets nothing through.
  void set_window(uint32_t count);
  // The consumer may have this many more.
  void set_credit(Consumer& consumer, uint32_t count, bool drains);

  bool is_transactional() const { return transaction_ != nullptr; }
  // With `is_whole`, an engine that commits for this one does nothing unless all has room.
  void start_transactions(bool is_whole = false);
  bool commits_whole() const { return commits_whole_; }
  // What a commit would add. If that is anything, the client must be admitted for it first.
  size_t uncommitted_bytes() const { return transaction_ ? transaction_->bytes : 0; }
  // False if a queue's length limit would refuse one of them.
  bool has_room_for_commit() const;
  // Returns whether it must be synced. `each` gets what became of each publish.
  Result<bool> commit(std::vector<Published>* each = nullptr);
  Result<> rollback();

  // For queues and the client.
  bool has_room() const {
    return !client_.is_congested() && prefetched_ < prefetch_ &&
           deliveries_.size() < max_unacknowledged;
  }
  void deliver(Consumer& consumer, const Queue::Front& front);
  // To a browser.
  void show(Consumer& consumer, const Queue::Front& front);
  // It may destroy the consumer.
  void end_drain(Consumer& consumer);
  void set_aside(Consumer& consumer);
  void offer_consumers();
  void queue_gone(Consumer& consumer);
  void cancel_forbidden_consumers();

  // For the cluster. A message from a remote queue has no `slot` if it is settled already.
  uint32_t window() const { return prefetch_; }
  void pass_on(Consumer* consumer, Delivery delivery, std::optional<storage::HoldId> slot,
               uint64_t remaining = 0);
  // The consumer has ended at its queue's home.
  void lose(Consumer& consumer);

  Meter meter;
  std::unique_ptr<Attachment> attachment;
  // The bus takes messages as they are stored, and has timeouts of its own.
  bool is_the_bus = false;

 private:
  // Publishers tend to repeat themselves.
  struct Route {
    uint64_t topology_version = 0;  // when it was let into the exchange
    std::string exchange;
    std::string key;
    Exchange* through = nullptr;
    bool checks_keys = false;  // the user may write only some to that exchange
    bool is_by_key = false;    // nothing else decided the targets
    Targets targets;
    uint64_t number = 0;  // another each time that it is found anew
    Deduplicate deduplicate = Deduplicate::no;
    BusPort::Sender system;  // if it goes through the bus
  };

  void count(Count what, Meter* also);
  Result<> route(Publication& publication);
  Result<> enter_exchange(Bytes name);
  Result<> check_keys(const Publication& publication) const;
  Result<> route_on_bus(Publication& publication);
  Result<std::optional<Published>> publish_elsewhere(Publication& publication, bool mandatory);
  Home engine_to_decide(const Publication& publication) const;
  Result<bool> commit_elsewhere(std::vector<Published>* each);
  bool settle_committed(const Transaction& committed);
  void count_publish(bool mandatory);
  Result<Published> publish_with_care(Publication& publication, bool mandatory);
  Result<Published> admit(Publication& publication, Targets targets, bool mandatory,
                          const Admission& admission);
  Placement place_routed(const Publication& publication, const Targets& targets, bool mandatory,
                         Placing&& terms, Bytes source = {});
  Result<> keep_for_commit(const Publication& publication, bool mandatory, Admission admission);
  Delivery next_delivery(const Queue& queue, const Queue::Front& front);
  bool is_retried(const Deliveries::Delivery& delivery) const;
  void time_out();
  void hand_over(Queue& queue, const Queue::Front& front, const Delivery& delivery,
                 Consumer* consumer, bool acknowledges);
  void decide(Deliveries::Delivery& delivery, Outcome outcome);
  bool finish(Deliveries::Delivery& delivery, Outcome outcome,
              std::shared_ptr<const Failure> failure = {});
  std::unique_ptr<Consumer> detach(Consumer& consumer);

  Client& client_;
  Context& context_;
  Outlet& outlet_;
  Route route_;
  Consumers consumers_;
  List<Consumer, Waiting> set_aside_;  // until the session has room
  Deliveries deliveries_;
  uint64_t last_tag_ = 0;
  uint64_t decided_up_to_ = 0;  // no delivery up to this tag is open
  uint32_t prefetch_ = UINT32_MAX;
  uint32_t prefetched_ = 0;
  bool settled_durably_ = false;
  bool commits_whole_ = false;
  std::unique_ptr<Transaction> transaction_;
  std::unique_ptr<Screening> screening_;  // the last, so that its lookups are kept for a repeat
  Duration next_deadline_ = Duration::max();
  Timer deadline_timer_;
};

}  // namespace waybill::engine
