// What an adapter and its hub say to each other. docs/link.md has the format. Any thread.
#pragma once

#include "base/bytes.hpp"

namespace waybill::link {

// The WebSocket subprotocol, and so the format's version.
inline constexpr Bytes subprotocol = "waybill-link.1";

// The order is part of the format.
enum class Frame : uint8_t {
  ping,
  pong,
  goodbye,  // a Parting, and the reason in words

  // These are JSON.
  hello,    // the adapter's first
  welcome,  // the hub's answer, and again whenever it would be another
  health,   // from the adapter
  control,  // an operator's order, and the adapter's answer

  // Each end sends messages, and answers the other's.
  run,      // the token that scopes the sequence numbers from here on
  parcel,   // a message
  stored,   // so many more parcels are on disk
  hold,     // parcels are ignored from here on, until `rewound`
  rewound,  // those that were not stored wait again
  go,       // at first, and after a hold

  file,
};
inline constexpr size_t frame_count = 14;

enum class Parting : uint8_t { other, stopping };

}  // namespace waybill::link
