// A link that another engine has dialled to this one's journal. The engine's thread only.
#pragma once

#include "cluster/inbox.hpp"
#include "cluster/stand_in.hpp"
#include "engine/engine.hpp"

namespace waybill::cluster {

class Guest final : public Wire, public Link<Guest> {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void greeted(Guest& guest) = 0;
    // Only after that.
    virtual void left(Guest& guest) = 0;
    // A frame that only the main engine gets.
    virtual void take(Guest& guest, Type type, Reader& fields) = 0;
  };

  // What all of an engine's guests share.
  struct House {
    engine::Engine& engine;
    Surroundings& surroundings;
    Peers& peers;
    Senders& senders;
    Listener& listener;
  };

  Guest(const House& house, net::Stream& stream);
  ~Guest() override;

  // Zero until it has said hello.
  Run run() const { return run_; }
  Home home() const { return home_; }

  void end_turn();
  // Ends its stand-ins at once, and the link with them.
  void send_away();

 private:
  bool take(Type type, Reader& fields) override;
  bool sent() override;
  void stop() override;

  void greet(Reader& fields);
  bool take_for_client(Type type, Reader& fields);
  bool take_for_session(Type type, Reader& fields);
  void take_settlements(Reader& fields);
  void admit(uint64_t key, Reader& fields);
  bool knows_queue(uint64_t id) const { return id < lobby_.context.next_queue_id; }
  void clear();
  void close_when_idle();

  const House house_;
  Lobby lobby_;
  std::optional<Inbox> inbox_;
  Run run_{};
  Home home_ = Home::none;
  uint64_t paused_at_version_ = 0;
  Duration leaving_since_{};
  Timer leaving_timer_;
};

}  // namespace waybill::cluster
