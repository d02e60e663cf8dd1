// A queue: it hands its messages to consumers, and sheds those that expire or overflow. Anything
// that gives it work only activates it, and the work is done later in slices. So a burst is
// delivered together, and queues that feed each other never recurse. The engine's thread only.
#pragma once

#include <boost/container/deque.hpp>

#include "engine/consumer.hpp"
#include "engine/context.hpp"
#include "engine/dead_letter.hpp"
#include "engine/publication.hpp"
#include "engine/queue_settings.hpp"

namespace waybill::engine {

struct Owned;
struct Getting;

struct QueueDeclaration {
  Bytes name;
  bool durable = false;
  bool exclusive = false;
  bool auto_delete = false;
  Table arguments;
};

class Queue final : public Destination,
                    public storage::QueueIndex::Listener,
                    public Link<Active>,
                    public Link<Owned> {
 public:
  // A message at the front of the queue. The caller must pop() it before any other call, or leave
  // it.
  struct Front {
    MessageId id;
    Bytes message;
    bool redelivered;
  };

  // Each of a queue's indexes has an id of its own, made from the queue's.
  enum class Role : uint8_t { ready, parked };
  static constexpr uint64_t role_count = 4;

  Queue(Context& context, VirtualHost& host, uint64_t id, const QueueDeclaration& declaration,
        Client* owner);
  ~Queue() override;

  static Queue& of(const storage::QueueIndex& index) {
    return static_cast<Queue&>(index.listener());
  }

  uint64_t id() const { return id_; }
  QueueDeclaration declaration() const;
  const QueueSettings& settings() const { return settings_; }
  storage::QueueIndex& index() const { return *index_; }
  storage::QueueIndex& index(Role role);
  uint64_t size() const { return index_->ready().count; }
  uint64_t parked() const { return parked_ ? parked_->ready().count : 0; }
  // "classic" or "quorum", as it was declared. Both are the same queue.
  Bytes type() const;
  const Client* owner() const { return owner_; }
  const List<Consumer, Subscribed>& consumers() const { return consumers_; }
  bool is_active(const Consumer& consumer) const {
    return sole_consumer_ == nullptr || sole_consumer_ == &consumer;
  }
  // Brings the meter's lengths up to date.
  void count_messages();
  void apply_policies();
  size_t consumer_count() const { return consumer_count_; }

  Result<> check_equivalent(const QueueDeclaration& other, const Client* client) const;
  // An exclusive queue is its owner's alone. Null stands for the broker itself.
  Result<> check_access(const Client* client) const;
  Result<> check_deletion(bool if_unused, bool if_empty) const;
  // Puts off its `x-expires`.
  void renew_lease();

  // Whether a length limit turns this message away.
  bool refuses(size_t body_size) {
    return settings_.overflow != Overflow::drop_head && refuses_when_full(body_size);
  }
  // In place: copying a value that was just written field by field stalls the processor.
  void address(storage::Store::Destination& destination, const Publication& publication,
               Time now) const;
  // The store has just added this message.
  void accept(MessageId id, Time expires) {
    meter.add(Count::publish);
    activate();
    if (expires != storage::never || is_over_limit()) [[unlikely]] {
      accept_with_limits(id, expires);
    }
  }

  Result<> subscribe(Consumer& consumer);
  // An auto-delete queue is destroyed along with its last consumer.
  void unsubscribe(Consumer& consumer);
  // The consumer can take a message again.
  void offer(Consumer& consumer);

  // Nothing if the queue is empty, or its next message is not in memory yet. A message whose time
  // is up is never given, except `fresh`, which has only just arrived.
  std::optional<Front> front(MessageId fresh = {});
  // The session is resumed when front() is worth trying again.
  void resume_when_ready(Session& session);

  // These take an entry that was popped, or whose hold has ended.
  void requeue(const storage::Entry& entry);
  void shed(const storage::Entry& entry, DeathReason reason, Bytes user = {});

  uint64_t purge(Bytes user);
  // For a queue that is deleted: its consumers are told, and its messages go. Returns whether it
  // must live on to send dead letters, and then it tells its host when it is done.
  bool close();

  void activate() {
    if (!Link<Active>::is_linked()) {
      context_.active_queues.push_back(*this);
    }
  }
  void run();

 private:
  struct Departure {
    storage::HoldId hold;
    DeathReason reason;
  };

  void index_ready() override { activate(); }
  std::unexpected<Error> locked() const;
  bool is_over_limit() const {
    return size() > settings_.max_length || index_->ready().body_bytes > settings_.max_bytes;
  }
  bool can_shed() const;
  bool refuses_when_full(size_t body_size);
  void accept_with_limits(MessageId id, Time expires);
  void line_up(Consumer& consumer);
  void deliver(MessageId fresh = {});
  void lose(const storage::Entry& entry);
  void expire();
  void trim();
  void depart();

  Context& context_;
  std::shared_ptr<storage::QueueIndex> index_;
  QueueSettings settings_;
  List<Consumer, Waiting> waiting_;  // by priority, and then by turn
  List<Consumer, Subscribed> consumers_;
  Consumer* sole_consumer_ = nullptr;  // the exclusive or single active one
  size_t consumer_count_ = 0;
  List<Session, Getting> getters_;
  boost::container::deque<Departure> departures_;  // on their way to the dead-letter exchange
  std::shared_ptr<storage::QueueIndex> parked_;
  Timer wake_timer_;
  Timer lease_timer_;
  Client* const owner_;
  const std::string arguments_;
  const uint64_t id_;
  const bool durable_;
  const bool auto_delete_;
  bool closed_ = false;
};

}  // namespace waybill::engine
