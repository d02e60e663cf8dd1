// One connection as a protocol sees it: bytes in, and one buffer out that is sent at the end of the
// turn. The event loop's thread only.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/buffer.hpp"
#include "base/clock.hpp"

namespace waybill::net {

struct Address {
  std::string host;  // numeric
  uint16_t port = 0;

  std::string text() const;
  bool is_loopback() const { return host.starts_with("127.") || host == "::1"; }
};

struct TlsSession {
  std::string protocol;  // "tlsv1.3"
  std::string cipher;
  // Of the peer's certificate, if it showed one, which has then been verified.
  std::string peer_subject;
  std::string peer_common_name;
  std::string failure;  // what ended it, if that was TLS itself
};

// It is destroyed when the connection ends, and never from inside one of its own calls.
class Protocol {
 public:
  static constexpr size_t max_read = 256 * kib;

  virtual ~Protocol() = default;

  // Returns how many bytes it used. The rest comes again, with more, or after a resume().
  virtual size_t receive(Bytes bytes) = 0;
  // How much to read next.
  virtual size_t appetite() const { return max_read; }
  // The stream is about to send. For a protocol that keeps output of its own until then. With
  // `is_last` the stream is closing, and may not ask again.
  virtual void fill_output(bool /*is_last*/) {}
  // Some output has been sent. Returns whether that has given the engine work.
  virtual bool sent() { return false; }
  // The peer has ended its side in good order, which is noticed only while the stream is not
  // paused. Returns whether the protocol still has something to send, and will close by itself.
  virtual bool input_ended() { return false; }
  // The broker is stopping: say goodbye and close.
  virtual void stop() = 0;
};

class Stream {
 public:
  virtual ~Stream() = default;

  Buffer& output() {
    if (!flush_due_) [[unlikely]] {
      flush_due_ = true;
      schedule_flush();
    }
    return output_;
  }
  size_t unsent() const { return output_.size(); }
  uint64_t bytes_sent() const { return bytes_sent_; }
  uint64_t bytes_received() const { return bytes_received_; }

  // Sends no more than this many bytes in all, until it is raised.
  void limit_output(uint64_t total) {
    output_limit_ = total;
    output();
  }

  // Sends what the network takes now, without waiting for the end of the turn.
  virtual void flush() = 0;

  // From inside receive(): no more input until resume().
  void pause() { paused_ = true; }
  bool is_paused() const { return paused_; }
  virtual void resume() = 0;
  // While paused, a dead peer shows only by not taking what is sent. Zero ends the watch.
  virtual void drop_if_unreachable(Duration patience) = 0;

  // Asks the system, so it knows even while paused.
  virtual bool has_peer_ended() const { return false; }

  // After close(), drops what the peer goes on sending for up to this long, since a peer that
  // reads only when it has sent everything would otherwise lose our last words.
  virtual void linger_for(Duration /*most*/) {}
  // Sends the output first, and takes no more input.
  virtual void close() = 0;
  virtual void abort() = 0;

  virtual Address local() const = 0;
  virtual Address peer() const = 0;
  // Null without TLS.
  virtual const TlsSession* tls() const { return nullptr; }
  // Whether the client is this machine's own, and not a page from elsewhere in its browser.
  virtual bool is_local() const { return peer().is_loopback(); }
  virtual bool is_websocket() const { return false; }

 protected:
  virtual void schedule_flush() = 0;

  Buffer output_;
  uint64_t output_limit_ = UINT64_MAX;
  uint64_t bytes_sent_ = 0;
  uint64_t bytes_received_ = 0;
  bool flush_due_ = false;
  bool paused_ = false;
};

using ProtocolFactory = std::function<std::unique_ptr<Protocol>(Stream&)>;

}  // namespace waybill::net
