// What a CONNECT frame settles. Any thread.
#pragma once

#include "base/clock.hpp"
#include "protocols/stomp/frame.hpp"

namespace waybill::stomp {

struct Terms {
  // For a client of STOMP 1.0, it trims the frame's values.
  static Result<Terms> agree(Frame& connect);

  Version version = Version::v1_0;
  // The longest silence of each side. Zero: any.
  Duration client_beat{};
  Duration broker_beat{};
  std::string session;    // no other connection has the same
  std::string client_id;  // for Artemis's durable subscriptions
  bool by_certificate = false;
};

}  // namespace waybill::stomp
