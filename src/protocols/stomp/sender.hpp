// Turns a connection's SEND frames into publishes. The engine's thread only.
#pragma once

#include "protocols/stomp/subscriptions.hpp"

namespace waybill::stomp {

class Sender {
 public:
  // What connections can share, since each is done with it before another is read.
  struct Scratch {
    Buffer properties;
    engine::Publication publication;
  };

  Sender(Wire& wire, Subscriptions& subscriptions, Scratch& scratch)
      : wire_(wire), subscriptions_(subscriptions), scratch_(scratch) {}

  Result<Step> send(Frame& frame, engine::Session& session);

 private:
  Result<> resolve(const Frame& frame);

  Wire& wire_;
  Subscriptions& subscriptions_;
  Scratch& scratch_;

  // Publishers tend to repeat themselves.
  uint64_t topology_version_ = 0;
  std::string text_;
  std::string type_;
  Destination destination_;
};

}  // namespace waybill::stomp
