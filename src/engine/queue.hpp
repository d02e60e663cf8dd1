// A queue: it hands its messages to consumers, and sheds those that expire or overflow. Anything
// that gives it work only activates it, and the work is done later in slices. So a burst is
// delivered together, and queues that feed each other never recurse. The engine's thread only.
#pragma once

#include <boost/container/deque.hpp>

#include "engine/consumer.hpp"
#include "engine/context.hpp"
#include "engine/dead_letter.hpp"
#include "engine/parked_versions.hpp"
#include "engine/publication.hpp"
#include "engine/queue_settings.hpp"
#include "engine/turns.hpp"
#include "storage/index_reader.hpp"

namespace waybill::engine {

class Dealer;
class LastValues;
struct Owned;
struct Getting;

struct QueueDeclaration {
  Bytes name;
  bool durable = false;
  bool exclusive = false;
  bool auto_delete = false;
  Table arguments;
};

// Whose a queue is.
struct Belonging {
  uint64_t owner = 0;  // the key of the client that has it for itself
  Home home = Home::main;
};

// What its home last said of a remote queue.
struct QueueReport {
  std::array<uint64_t, 4> parts{};
  uint64_t unacknowledged = 0;
  uint64_t consumers = 0;
  std::vector<std::pair<std::string, uint64_t>> parked;  // by cause
};

class Queue final : public Destination,
                    public storage::QueueIndex::Listener,
                    public Link<Active>,
                    public Link<Owned> {
 public:
  // A message at the front of the queue. The caller must pop() it before any other call, or leave
  // it.
  struct Front {
    Front(const storage::QueueIndex& index, const storage::Entry& entry, Bytes encoded)
        : id(entry.id),
          message(encoded),
          redelivered(index.was_delivered(entry)),
          deliveries(entry.deliveries) {}

    MessageId id;
    Bytes message;
    bool redelivered;
    uint8_t deliveries;
    std::optional<uint8_t> lane;  // if a dealer has found it, anywhere in the queue
  };

  struct Group {
    Bytes cause;
    uint64_t count;
  };

  // What the bus says of one of its queues.
  struct Terms {
    std::string retry_policy;  // empty: a policy's, or else the bus's default
    bool is_paused = false;
    // An adapter's, for the hub. Nothing expires in it, and what is not for the exchange `bus` goes
    // first.
    bool is_outbound = false;

    bool operator==(const Terms&) const = default;
  };

  // The lane of messages that go ahead. Retries have the one below.
  static constexpr uint8_t ahead_priority = 2;
  // Each part has an index, whose id is made from the queue's.
  static constexpr uint64_t part_count = 4;

  Queue(Context& context, VirtualHost& host, uint64_t id, const QueueDeclaration& declaration,
        const Belonging& belonging);
  ~Queue() override;

  static Queue& of(const storage::QueueIndex& index) {
    return static_cast<Queue&>(index.listener());
  }

  uint64_t id() const { return traced_.id; }
  const TracedQueue& traced() const { return traced_; }
  QueueDeclaration declaration() const;
  const QueueSettings& settings() const { return settings_; }
  storage::QueueIndex& index() const { return *index_; }
  storage::QueueIndex& index(Part part);
  uint64_t size() const { return index_->ready().count; }
  uint64_t count(Part part) const;
  // In every part, and in flight.
  uint64_t count_all() const;
  // Those that are held aside behind an earlier message of their object.
  uint64_t count_behind() const { return service_ ? service_->turns.held() : 0; }
  std::vector<storage::Entry> entries_behind() const;
  // Takes one of those out, as an index does.
  std::optional<storage::Entry> extract_behind(MessageId id, const Message& message);
  uint64_t count_ready() const { return count(Part::waiting) + count_behind(); }
  uint64_t count_unacknowledged() const {
    return report ? report->unacknowledged : index_->held() - count_behind();
  }
  // For a client that declares it, and so puts off its `x-expires`.
  Result<Census> take_census(const Client& client);
  Duration consumer_timeout() const { return consumer_timeout_; }

  // The causes that messages are parked for, each with a lane of that part's index.
  std::span<const std::string> causes() const;
  void restore_causes(std::vector<std::string> causes);
  std::optional<uint8_t> find_lane_for_cause(Bytes cause) const;
  uint8_t lane_for_cause(Bytes cause);
  std::vector<Group> parked_groups() const;

  // It may have messages that the duplicate filter knows on its behalf.
  void note_filtered() { has_filtered_ = true; }
  bool has_filtered() const { return has_filtered_; }

  Event event_of(EventKind kind, const storage::Entry& entry, Bytes user = {}) const {
    Event event;  // with braces it is first cleared as a block, which is slow to start
    event.kind = kind;
    event.lasting = storage::in_journal(entry.position);
    event.id = entry.id;
    event.queue = &traced_;
    event.user = user;
    return event;
  }

  // "classic" or "quorum", as it was declared. Both are the same queue.
  Bytes type() const;
  // Null unless it is exclusive to a client of this engine.
  const Client* owner() const { return find_in(context_.clients, belonging_.owner); }
  uint64_t owner_key() const { return belonging_.owner; }
  Home home() const { return belonging_.home; }
  // Its messages are another engine's, and so are all but this engine's own consumers.
  bool is_remote() const { return remote_; }
  // It is a session's: see keeper.hpp.
  bool is_kept() const { return kept_; }
  // It is a system's, or a route's. Only the bus writes to it, and only that system reads it.
  bool serves_bus() const { return service_ != nullptr; }
  void serve(const Terms& terms);
  // After recovery.
  void start_service();
  // It gives out nothing for now, although it may have messages, and no read is under way.
  bool is_standing_still() const {
    return service_ && (service_->terms.is_paused || service_->is_full);
  }
  // Its parts may not be changed until it has read its retries.
  bool is_surveying() const { return service_ && service_->is_surveying; }
  // Whether a newer version has come since this one was parked.
  bool is_outdated(const Message& message) const;
  // The successor of `before` has been stored as `now`, in this queue alone.
  void note_placing(const Publication& publication, Part part, MessageId before, MessageId now);
  // A newer version has got to its recipient by way of an adapter.
  void note_version(const Standing& standing) { service_->versions.note_seen(standing); }
  // The message that it had as `id` has failed for good elsewhere, and ends as if that were here.
  void take_back(const Message& message, MessageId id, Failure failure);
  // Its one consumer keeps the order itself, and has many messages of one object at a time.
  void set_pipelined(bool is_pipelined);
  void note_passed_on(const storage::Entry& entry) { service_->turns.note_answered(entry); }
  bool is_pipelined() const { return service_ && service_->is_pipelined; }
  // Null if rejected messages are not retried, or the policy is gone.
  const RetryPolicy* retry_policy() const {
    return settings_.retry_policy ? context_.find_retry_policy(*settings_.retry_policy) : nullptr;
  }

  const List<Consumer, Subscribed>& consumers() const { return consumers_; }
  bool is_active(const Consumer& consumer) const {
    return sole_consumer_ == nullptr || sole_consumer_ == &consumer || consumer.browses;
  }
  // Brings the meter's lengths up to date.
  void count_messages();
  void apply_policies();
  size_t consumer_count() const { return report ? report->consumers : consumer_count_; }

  Result<> check_equivalent(const QueueDeclaration& other, const Client* client) const;
  // An exclusive queue is its owner's alone, a kept one no client's, and the bus's its system's.
  // Null stands for the broker itself.
  Result<> check_access(const Client* client) const;
  std::unexpected<Error> locked() const;
  Result<> check_deletion(bool if_unused, bool if_empty) const;
  // Puts off its `x-expires`.
  void renew_lease();

  // Whether a length limit turns this message away.
  bool refuses(size_t body_size) {
    return settings_.overflow != Overflow::drop_head && refuses_when_full(body_size);
  }
  bool is_full_for(size_t body_size) const {
    return size() >= settings_.max_length ||
           index_->ready().body_bytes + body_size > settings_.max_bytes;
  }
  // A session's queue takes no expendable message while nobody is there, or is far behind.
  bool spares_itself() const {
    constexpr uint64_t most_messages = 1'000'000;
    constexpr uint64_t most_bytes = 256 * mib;
    return kept_ && (consumer_count_ == 0 ||
                     ((size() >= most_messages || index_->ready().body_bytes >= most_bytes) &&
                      std::min(settings_.max_length, settings_.max_bytes) >= INT64_MAX));
  }
  // In place: copying a value that was just written field by field stalls the processor.
  void address(storage::Store::Destination& destination, const Publication& publication,
               Time now) const;
  // The store has just added this message.
  void accept(MessageId id, Time expires) {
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
  // Its credit has changed.
  void note_credit(Consumer& consumer);

  // Nothing if the queue is empty, or its next message is not in memory yet. A message whose time
  // is up is never given, except `fresh`, which has only just arrived.
  std::optional<Front> front(MessageId fresh = {});
  // No consumer can be sent what front() just gave. No client has had a say, so as a dead letter it
  // must not pass for a rejection, which may go round a cycle.
  void decline_front() {
    shed(index_->pop(), settings_.dead_letter_exchange ? Reason::overflowed : Reason::rejected);
  }
  // The session is resumed when front() is worth trying again.
  void resume_when_ready(Session& session);

  // Takes an entry whose delivery has ended unacknowledged, and whose hold is over. Returns whether
  // it leaves its place in the line.
  bool give_back(const storage::Entry& entry, Outcome outcome, Bytes user, storage::HoldId hold,
                 std::shared_ptr<const Failure> failure = {});
  // The entry has been taken out of one of its indexes, and leaves for good.
  void discard(storage::QueueIndex& from, const storage::Entry& entry) {
    from.discard(entry);
    if (service_) [[unlikely]] {
      end_turn_of(entry.id);
    }
  }

  // The same, for one that a newer value has replaced.
  void drop_superseded(const storage::Entry& entry);

  // Of those that wait or are delayed.
  uint64_t purge(Bytes user);
  Result<uint64_t> purge_for(const Client& client);
  // For a queue that is deleted: its consumers are told, and its messages go. Returns whether it
  // must live on to send dead letters, and then it tells its host when it is done.
  bool close(Bytes user);

  void activate() {
    if (!Link<Active>::is_linked()) {
      context_.active_queues.push_back(*this);
    }
  }
  void run();

  std::unique_ptr<QueueReport> report;  // its counts come from this, if it has one

 private:
  friend class Dealer;

  // The most messages that one call moves, before other queues and the network get their turn.
  static constexpr size_t slice = 2048;

  enum class Errand : uint8_t { leave, retry, retry_overdue, come_due, outdated, rescue, drop };
  enum class Readiness : uint8_t { ready, set_aside, stuck };

  struct Departure {
    storage::HoldId hold;
    Errand errand;
    Reason reason;
    std::shared_ptr<const Failure> failure;
  };

  struct Service {
    Turns turns;
    ParkedVersions versions;
    Terms terms;
    bool is_surveying = false;
    bool is_pipelined = false;
    bool is_full = false;  // of turns, or of messages behind them
  };

  // Most queues never need it.
  struct Sidings {
    std::array<std::shared_ptr<storage::QueueIndex>, part_count - 1> indexes;
    std::vector<std::string> causes;
  };

  void index_ready() override { activate(); }
  bool is_over_limit() const {
    return size() > settings_.max_length || index_->ready().body_bytes > settings_.max_bytes;
  }
  bool can_shed() const { return departures_.size() < slice; }
  // Even of the messages that it only drops.
  bool needs_contents() const {
    return context_.events.wants_contents || has_filtered_ || service_;
  }
  bool refuses_when_full(size_t body_size);
  void accept_with_limits(MessageId id, Time expires);
  bool withholds() const {
    return service_ && (service_->terms.is_paused || service_->is_surveying);
  }
  bool has_latest_values() { return !last_values_ || catch_up_with_values(); }
  bool catch_up_with_values();
  bool may_be_sole(const Consumer& consumer) const {
    return consumer.exclusive || consumer.wants_to_be_sole || settings_.single_active_consumer;
  }
  void choose_sole_consumer();
  void end_drains();
  void line_up(Consumer& consumer);
  void deliver(MessageId fresh = {});
  void expire();
  void trim();
  void sleep_until_due();

  // queue_departures.cpp
  void shed(const storage::Entry& entry, Reason reason);
  void release_due();
  void recall_due();
  void depart();
  void send_on(const Departure& departure, const storage::Entry& entry, const Message& message);
  void retry_or_leave(const Departure& departure, const storage::Entry& entry,
                      const Message& message);
  void leave_for_good(const Departure& departure, const storage::Entry& entry,
                      const Message& message, Bytes why);
  void rescue(const Message& message, Event event);
  void schedule_retry(const storage::Entry& entry, const Message& message, Duration delay,
                      Bytes why);

  // queue_service.cpp
  void survey_retries(storage::Cursor from);
  void address_in_service(storage::Store::Destination& destination,
                          const Publication& publication) const;
  Readiness take_turn(const storage::Entry& entry, Bytes encoded);
  void end_turn_of(MessageId id);
  void forget_purged_turns();
  void tell_bus(const Departure& departure, const Message& message);

  // queue_parts.cpp
  Sidings& sidings();
  // Null if the part has never been used.
  storage::QueueIndex* find_index(Part part) const {
    if (part == Part::waiting) {
      return index_.get();
    }
    return sidings_ ? sidings_->indexes[std::to_underlying(part) - 1].get() : nullptr;
  }
  uint64_t empty_out(Part part, Bytes user, std::span<const storage::Entry> in_flight = {});
  std::vector<storage::Entry> in_flight() const;
  void record_emptying(EventKind kind, Bytes user, uint64_t count);
  void empty_for_deletion(Bytes user);

  Context& context_;
  std::shared_ptr<storage::QueueIndex> index_;
  QueueSettings settings_;
  List<Consumer, Waiting> waiting_;  // by priority, and then by turn
  List<Consumer, Subscribed> consumers_;
  List<Consumer, Draining> draining_;
  Consumer* sole_consumer_ = nullptr;  // the exclusive or single active one
  size_t consumer_count_ = 0;          // without browsers
  List<Session, Getting> getters_;
  boost::container::deque<Departure> departures_;
  std::unique_ptr<Sidings> sidings_;
  std::unique_ptr<Service> service_;
  std::unique_ptr<Dealer> dealer_;
  std::unique_ptr<LastValues> last_values_;
  Duration consumer_timeout_{};
  Timer wake_timer_;
  Timer lease_timer_;
  const Belonging belonging_;
  const std::string arguments_;
  const TracedQueue traced_;
  const bool durable_;
  const bool auto_delete_;
  const bool remote_ = belonging_.home != context_.home();
  const bool kept_ = is_kept_queue(name());
  bool closed_ = false;
  bool emptied_ = false;
  bool has_filtered_ = false;
};

}  // namespace waybill::engine
