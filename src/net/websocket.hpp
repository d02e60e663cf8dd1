// The server's side of WebSocket: it checks an HTTP request, and then gives the connection to a
// protocol as an ordinary Stream. The event loop's thread only.
#pragma once

#include "net/buffer_pool.hpp"
#include "net/http.hpp"

namespace waybill::net::websocket {

struct Subprotocol {
  std::vector<Bytes> names;  // the best first
  ProtocolFactory factory;
  // For a protocol of text frames: the size of the first in its output, or zero if that is not
  // whole. Each then goes as one message. Without it, messages are binary and end anywhere.
  size_t (*first_frame_size)(Bytes output) = nullptr;
};

struct Settings {
  // Other sites whose pages may connect, as in "https://shop.example". "*" stands for all.
  std::vector<std::string> allowed_origins;
  uint64_t max_message_size = 16 * mib;
};

// It must outlive its connections.
class Server {
 public:
  // The first subprotocol also serves clients that name none.
  Server(Settings settings, std::vector<Subprotocol> subprotocols)
      : settings_(std::move(settings)), subprotocols_(std::move(subprotocols)) {}

  void handle(HttpCall& call);

 private:
  bool admits_page(const HttpRequest& request) const;
  // Null if it offers only names that are unknown.
  std::pair<const Subprotocol*, Bytes> choose(const HttpRequest& request) const;

  const Settings settings_;
  const std::vector<Subprotocol> subprotocols_;
  BufferPool buffers_;
};

}  // namespace waybill::net::websocket
