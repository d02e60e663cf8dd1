// A Stream that is carried in WebSocket frames on another. For this folder only. The event loop's
// thread only.
#pragma once

#include "net/websocket.hpp"

namespace waybill::net::websocket {

// What the handshake has settled.
struct Terms {
  const Subprotocol& subprotocol;
  BufferPool& buffers;
  uint64_t max_message_size;
  bool is_local;
  // A browser shows its user's certificate for whichever page asks.
  bool hides_certificate;
  bool is_client = false;
};

inline constexpr const char* version = "13";
inline constexpr size_t key_size = 16;

// The Sec-WebSocket-Accept that answers a Sec-WebSocket-Key.
std::string proof_for(Bytes key);

// Starts the subprotocol, and returns the protocol that `carrier` is to run.
std::unique_ptr<Protocol> carry(Stream& carrier, const Terms& terms);

}  // namespace waybill::net::websocket
