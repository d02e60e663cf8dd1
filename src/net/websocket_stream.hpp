// A Stream that is carried in WebSocket frames on another. For this folder only.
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
};

// Starts the subprotocol, and returns the protocol that `carrier` is to run.
std::unique_ptr<Protocol> carry(Stream& carrier, const Terms& terms);

}  // namespace waybill::net::websocket
