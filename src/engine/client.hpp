// One logged-in connection, on any protocol: its user and virtual host, its exclusive queues, and
// the flow control in both directions. The engine's thread only.
#pragma once

#include "engine/queue.hpp"
#include "engine/user.hpp"

namespace waybill::engine {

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
    // What it has been promised cannot be told any more. It must end without another word.
    virtual void cut(const Error& why) { expel(why); }
    // After `waits`, its next publish is the same message.
    virtual bool repeats_publishes() const { return is_listed(); }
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
  // Its id, or that of another engine's client for which it stands in.
  uint64_t key() const { return key_; }
  void stand_in_for(uint64_t key) { key_ = key; }
  // What JMS calls its client id. Most clients have none.
  const std::string& name() const { return name_; }
  // It fails while another client of the virtual host has taken the same.
  Result<> take_name(Bytes name);
  // A name that others may have too. It gives up one that it has taken.
  void set_name(Bytes name);
  bool has_taken_name() const { return has_taken_name_; }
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
    const bool free = lagging_.expired() && context_.cluster == nullptr &&
                      context_.store.admit(size) == storage::Store::Admission::granted;
    return free ? Hindrance::none : hold(size);
  }
  // The client has just added to a queue that is past the backlog limit.
  void note_lag(const Queue& queue);

  // While its output is backed up, a client's consumers get nothing.
  bool is_congested() const { return congested_; }
  void set_congested(bool congested);

  bool is_synced(storage::Ticket ticket) const {
    return context_.store.journal().is_synced(ticket) &&
           (reliances_.empty() || has_all_promised(ticket));
  }
  // For all that it has done so far, on any engine.
  storage::Ticket demand_sync();
  // Tickets from now on are not synced for this client until the count has reached the mark.
  void rely_on(const std::shared_ptr<const uint64_t>& count, uint64_t mark);
  // The same, until every engine has the definitions as they are here.
  void await_definitions();
  bool has_all_promised(storage::Ticket until = storage::Ticket{UINT64_MAX}) const;
  void await_sync(storage::Ticket ticket);

  // In a cluster a request may fail with `pending`, and is then repeated. A name that it makes up
  // must be the same each time.
  std::string request_token() const;
  // While it is, a repeat could find the request done before every engine knows of that.
  bool is_asking() const { return attachment && context_.cluster->is_asking(*this); }
  void end_request() {
    if (attachment) [[unlikely]] {
      context_.cluster->end_request(*this);
    }
  }

  // For the rest of the engine.
  void own(Queue& queue) { owned_.push_back(queue); }
  void adopt(Session& session);
  void resume() { connection_.resume(); }
  void burst_ended() { connection_.burst_ended(); }
  void review_hold();
  void review_sync();

  Meter meter;
  std::unique_ptr<Attachment> attachment;

 private:
  struct Reliance {
    storage::Ticket ticket;
    Promise promise;
  };

  Hindrance hindrance(size_t size);
  bool is_lagging();
  Hindrance hold(size_t size);

  Context& context_;
  const std::shared_ptr<VirtualHost> host_;
  const Login login_;
  const uint64_t id_;
  uint64_t key_ = id_;
  const Time connected_at_;
  Connection& connection_;
  List<Queue, Owned> owned_;
  List<Session> sessions_;
  storage::Ticket awaited_{};
  std::vector<Reliance> reliances_;  // oldest first
  std::string name_;
  bool has_taken_name_ = false;
  bool congested_ = false;

  Hindrance held_for_ = Hindrance::none;
  size_t held_size_ = 0;
  std::weak_ptr<storage::QueueIndex> lagging_;
  uint64_t resume_at_size_ = 0;
  uint32_t lag_allowance_ = 0;
  Timer lag_timer_;
};

}  // namespace waybill::engine
