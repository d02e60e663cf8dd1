// A Stream over TCP. It waits for readiness and then reads into the loop's one buffer, so a
// connection keeps only the tail of a frame that is not whole yet. For this folder only.
#pragma once

#include "net/reactor.hpp"

namespace waybill::net {

class Socket final : public Stream,
                     public Link<Socket>,
                     public Link<Unflushed>,
                     public std::enable_shared_from_this<Socket> {
 public:
  static void start(Reactor& reactor, TcpSocket socket, const ProtocolFactory& factory);
  Socket(Reactor& reactor, TcpSocket socket);

  void flush() override;
  void resume() override;
  void drop_if_unreachable(Duration patience) override;
  void close() override;
  void abort() override;
  Address local() const override;
  Address peer() const override { return peer_; }

  void stop();
  // Destroys the protocol. Never from inside one of its calls.
  void finish();

 private:
  enum class State : uint8_t { open, closing, ended };

  void schedule_flush() override;
  // Runs the action once the current handler has returned, unless the socket is finished by then.
  void later(void (Socket::*action)());
  void await(TcpSocket::wait_type what, bool Socket::* awaiting, void (Socket::*action)());
  void await_input();
  bool read();
  void read_and_await();
  void read_to_end();
  void offer(Bytes bytes);
  void offer_kept();
  void let_protocol_go();

  Reactor& reactor_;
  TcpSocket socket_;
  Address peer_;
  std::unique_ptr<Protocol> protocol_;
  std::shared_ptr<Socket> self_;  // until finish()
  Buffer kept_;                   // input that the protocol has not used
  Timer linger_;
  State state_ = State::open;
  bool awaiting_read_ = false;
  bool awaiting_write_ = false;
  bool awaiting_error_ = false;
  bool resuming_ = false;
  bool peer_closed_ = false;
  bool broken_ = false;  // nothing can be sent
};

}  // namespace waybill::net
