// What a `destination` header means: RabbitMQ's paths, and Artemis's bare names. Any thread.
#pragma once

#include <string>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill::stomp {

inline constexpr Bytes temp_queue_prefix = "/temp-queue/";
inline constexpr Bytes multicast = "MULTICAST";

struct Destination {
  enum class Kind : uint8_t {
    queue,  // declared on first use
    known_queue,
    topic,
    exchange,
  };

  // `type` is ANYCAST, MULTICAST or empty. The strings keep their memory from call to call.
  Result<> parse(Bytes text, Bytes type);
  bool is_queue() const { return kind == Kind::queue || kind == Kind::known_queue; }

  // Sets `to` to how a subscriber to this destination is told where a message was sent.
  void spell(std::string& to, Bytes sent_exchange, Bytes sent_key) const;

  Kind kind = Kind::queue;
  bool is_bare = false;
  std::string exchange;
  std::string key;
};

// Where to send the answer to a message with this `reply_to`.
std::string reply_destination(Bytes reply_to);

}  // namespace waybill::stomp
