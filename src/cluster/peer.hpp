// Another journal, as this engine reaches it: a link to whoever holds it, dialled again and again,
// and the outbox that outlives each link. The engine's thread only.
#pragma once

#include "cluster/outbox.hpp"
#include "cluster/surroundings.hpp"

namespace waybill::cluster {

class Peer {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void linked(Peer& peer) = 0;
    // All that the other end kept for this engine's clients has ended.
    virtual void lost(Peer& peer) = 0;
    virtual void take(Peer& peer, Type type, Reader& fields) = 0;
    virtual void read_ended() = 0;
  };

  Peer(engine::Context& context, Surroundings& surroundings, Home home, Listener& listener);
  ~Peer();

  Home home() const { return home_; }
  // As in Passage.
  const std::string& node() const { return node_; }
  Outbox& outbox() { return outbox_; }
  bool is_linked() const { return is_linked_; }
  bool takes_work() const { return is_linked_ && !is_leaving_; }

  // Only while it is linked.
  Frame frame(Type type);
  void settle(uint64_t session, uint64_t tag, engine::Outcome outcome);
  // What is written from now on leaves only once the ticket is synced.
  void hold_until(storage::Ticket ticket);

  // Dials, or hangs up on one that no longer holds the journal.
  void review(const View& view);
  void end_turn();

 private:
  class Line;

  struct Hold {
    uint64_t offset;
    storage::Ticket ticket;
  };

  void dial();
  void take(Type type, Reader& fields);
  void write_settlements();
  void hang_up();

  engine::Context& context_;
  Surroundings& surroundings_;
  Listener& listener_;
  const Home home_;
  Outbox outbox_;
  Run run_{};  // that was dialled
  std::string node_;
  std::unique_ptr<net::Attempt> attempt_;
  Line* line_ = nullptr;
  std::vector<Settlement> settlements_;
  std::deque<Hold> holds_;
  bool is_linked_ = false;
  bool is_leaving_ = false;
};

// By home. The engine's own is null.
using Peers = std::vector<std::unique_ptr<Peer>>;

// How one engine names another's node in the trace.
std::string describe_node(const Holder& other, const Holder& self);

}  // namespace waybill::cluster
