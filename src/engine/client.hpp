// One logged-in connection, on any protocol: its user and virtual host, its exclusive queues, and
// the flow control in both directions. The engine's thread only.
#pragma once

#include "engine/queue.hpp"
#include "engine/user.hpp"

namespace waybill::engine {

// Why a client may not publish now.
enum class Hindrance : uint8_t {
  none,
  busy,  // passes in a moment, so the client need not be told
  disk,
  backlog,
};

// What an administrator sees of a connection.
struct ConnectionDetails {
  Bytes protocol;
  std::string name;
  std::string peer_host;
  uint16_t peer_port = 0;
  std::string host;
  uint16_t port = 0;
  Bytes tls_protocol;  // empty without TLS
  Bytes tls_cipher;
  Bytes peer_subject;
  Bytes mechanism;
  Table client_properties;
  uint32_t frame_max = 0;
  uint16_t channel_max = 0;
  std::chrono::seconds heartbeat{};
};

class Client : public Link<Held>, public Link<Syncing> {
 public:
  // No call but expel() and time_out() may destroy anything of the engine's.
  class Connection {
   public:
    virtual ~Connection() = default;
    // Whatever had to wait may be worth trying again, though not from inside this call.
    virtual void resume() = 0;
    // The ticket of the last await_sync() is synced.
    virtual void synced() = 0;
    // A queue has delivered what it can for now.
    virtual void burst_ended() = 0;
    // It must end its sessions now, and then itself.
    virtual void expel(const Error& /*why*/) {}
    // The session has held a message too long, and should be ended now.
    virtual void time_out(Session& /*session*/, const Error& /*why*/) {}
    // Not one that is part of the broker, or is closing.
    virtual bool is_listed() const { return false; }
    virtual ConnectionDetails details() const { return {}; }
    // Sets the bytes received and sent.
    virtual void count_bytes(Meter& /*meter*/) const {}
  };

  Client(Context& context, VirtualHost& host, Login login, Connection& connection);
  // Its sessions must have gone first.
  ~Client();

  Context& context() const { return context_; }
  VirtualHost& host() const { return *host_; }
  uint64_t id() const { return id_; }
  Time connected_at() const { return connected_at_; }
  Connection& connection() const { return connection_; }
  const List<Session>& sessions() const { return sessions_; }
  bool is_blocked() const { return Link<Held>::is_linked() && held_for_ != Hindrance::busy; }

  const User& user() const { return *login_.user; }
  const std::string& user_name() const { return login_.user->name; }
  Result<> check(Right right, Destination::Kind kind, Bytes name) const {
    return user().check(right, *host_, kind, name);
  }
  // Sends it away if its login has gone, and cancels the consumers that it may no longer have.
  void review_access();
  void sample(Duration uptime);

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

  Meter meter;

 private:
  Hindrance hindrance(size_t size);
  bool is_lagging();
  Hindrance hold(size_t size);

  Context& context_;
  const std::shared_ptr<VirtualHost> host_;
  const Login login_;
  const uint64_t id_;
  const Time connected_at_;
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
