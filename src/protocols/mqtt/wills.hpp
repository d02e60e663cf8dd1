// Clients' wills, from their connecting until each is withdrawn or published. They are in the
// ledger, so those of the connections that a crash ended are published after it. The engine's
// thread only.
#pragma once

#include <set>

#include "engine/engine.hpp"
#include "protocols/mqtt/publisher.hpp"

namespace waybill::mqtt {

// A `key` is a ClientKey.
class Wills {
 public:
  Wills(engine::Engine& engine, Publisher& publisher) : engine_(engine), publisher_(publisher) {}

  // After recovery.
  void start();

  // A client has connected, which withdraws its last will unless that is due. Returns whether the
  // ledger has changed.
  bool lodge(Bytes key, Bytes user, const Connect& connect);
  // Returns whether there was one.
  bool withdraw(Bytes key);
  // Its connection has ended. It is published after its delay, or when its session expires. That is
  // after `session_expiry_s` if the client has changed its mind since it connected.
  void arm(Bytes key, std::optional<uint32_t> session_expiry_s = {});
  // Those that are due and have had to wait.
  void publish_overdue();
  void drop_host(Bytes host);

 private:
  void publish_when_due(const std::string& key);
  // False if it has to wait.
  bool publish(Bytes key, Table will);

  engine::Engine& engine_;
  Publisher& publisher_;
  TextMap<std::unique_ptr<Timer>> timers_;
  std::set<std::string, std::less<>> overdue_;
};

}  // namespace waybill::mqtt
