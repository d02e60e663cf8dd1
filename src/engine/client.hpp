// One logged-in connection, on any protocol: its user and virtual host, its exclusive queues, and
// the flow control in both directions. The engine's thread only.
#pragma once

#include "engine/queue.hpp"
#include "engine/users.hpp"

namespace waybill::engine {

// Why a client may not publish now.
enum class Hindrance : uint8_t {
  none,
  busy,  // passes in a moment, so the client need not be told
  disk,
  backlog,
};

class Client : public Link<Held>, public Link<Syncing> {
 public:
  // No call may destroy anything of the engine's.
  class Connection {
   public:
    virtual ~Connection() = default;
    // Whatever had to wait may be worth trying again, though not from inside this call.
    virtual void resume() = 0;
    // The ticket of the last await_sync() is synced.
    virtual void synced() = 0;
    // A queue has delivered what it can for now.
    virtual void burst_ended() = 0;
  };

  Client(Context& context, VirtualHost& host, std::shared_ptr<const User> user,
         Connection& connection);
  // Its sessions must have gone first.
  ~Client();

  Context& context() const { return context_; }
  VirtualHost& host() const { return host_; }
  const std::string& user_name() const { return user_->name; }

  void remove_exclusive_queues();

  // After a hindrance, the connection is resumed when the answer would be another.
  Hindrance admit(size_t size) {
    const bool free =
        lagging_.expired() && context_.store.admit(size) == storage::Store::Admission::granted;
    return free ? Hindrance::none : hold(size);
  }
  // The client has just added to a queue that is past the backlog limit.
  void note_lag(const Queue& queue);

  // While its output is backed up, a client's consumers get nothing.
  bool is_congested() const { return congested_; }
  void set_congested(bool congested);

  bool is_synced(storage::Ticket ticket) const {
    return context_.store.journal().is_synced(ticket);
  }
  void await_sync(storage::Ticket ticket);

  // For the rest of the engine.
  void own(Queue& queue) { owned_.push_back(queue); }
  void adopt(Session& session);
  void resume() { connection_.resume(); }
  void burst_ended() { connection_.burst_ended(); }
  void review_hold();
  void review_sync();

 private:
  Hindrance hindrance(size_t size);
  bool is_lagging();
  Hindrance hold(size_t size);

  Context& context_;
  VirtualHost& host_;
  std::shared_ptr<const User> user_;
  Connection& connection_;
  List<Queue, Owned> owned_;
  List<Session> sessions_;
  storage::Ticket awaited_{};
  bool congested_ = false;

  Hindrance held_for_ = Hindrance::none;
  size_t held_size_ = 0;
  std::weak_ptr<storage::QueueIndex> lagging_;
  uint64_t resume_at_size_ = 0;
  uint32_t lag_allowance_ = 0;
  Timer lag_timer_;
};

}  // namespace waybill::engine
