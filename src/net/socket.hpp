// A Stream over TCP or TLS. It waits for readiness and then reads into the loop's one buffer, so a
// connection keeps only the tail of a frame that is not whole yet. For this folder only. The event
// loop's thread only.
#pragma once

#include "net/passage.hpp"
#include "net/reactor.hpp"
#include "net/tls_connection.hpp"

namespace waybill::net {

// Whoever has made a connection, and waits for its proxy and TLS.
class Caller {
 public:
  virtual ~Caller() = default;

  virtual const Destination& destination() const = 0;
  // One of these is called, once.
  virtual std::unique_ptr<Protocol> opened(Stream& stream) = 0;
  virtual void failed(Error error) = 0;
};

class Socket final : public Stream,
                     public Link<Socket>,
                     public Link<Unflushed>,
                     public std::enable_shared_from_this<Socket> {
 public:
  static void start(Reactor& reactor, TcpSocket socket, const Entrance& entrance);
  static std::shared_ptr<Socket> make(Reactor& reactor, TcpSocket socket);
  Socket(Reactor& reactor, TcpSocket socket);

  void open_for(Caller& caller);
  // For a caller that goes before it has been told anything.
  void give_up();
  // Ends this stream, and leaves its connection open for another.
  TcpSocket release() {
    abort();
    return std::move(socket_);
  }
  Reactor& reactor() const { return reactor_; }
  bool is_among(Loop::Which which) const { return which == Loop::Which::all || is_client_; }

  // These are described in passage.hpp.
  std::shared_ptr<Parcel> pack(Bytes unused);
  static void unpack(Reactor& reactor, Parcel& parcel, const ProtocolFactory& factory,
                     bool is_client);
  void speak_for(Origin origin);
  void half_close();
  void reset_at_the_end();

  void flush() override;
  void resume() override;
  void drop_if_unreachable(Duration patience) override;
  bool has_peer_ended() const override;
  void linger_for(Duration most) override { linger_until_ = reactor_.clock.uptime() + most; }
  void close() override;
  void abort() override;
  Address local() const override;
  Address peer() const override { return peer_; }
  const TlsSession* tls() const override;

  void stop();
  // Destroys the protocol. Never from inside one of its calls.
  void finish();

 private:
  enum class State : uint8_t { opening, open, closing, ended };

  // Less is encrypted sooner than it is handed over.
  static constexpr size_t worth_lending = 16 * kib;

  static bool would_block() { return errno == EAGAIN || errno == EINTR; }
  // How much was taken, or less than zero if the connection has failed. Any thread.
  static ssize_t send(int descriptor, TlsConnection* tls, Bytes bytes);

  void begin_opening();
  void continue_opening();
  Result<bool> read_preamble();
  Result<size_t> take_proxy_header(Bytes bytes);
  void ask_for_tunnel(const Destination& destination);
  void start_tls();
  void conclude_opening(const Result<bool>& is_done);
  void turn_away(const Error& error);
  void start_protocol();
  void take_up();

  void schedule_flush() override;
  // Runs the action once the current handler has returned, unless the socket is finished by then.
  void later(void (Socket::*action)());
  void await(TcpSocket::wait_type what, bool Socket::* awaiting, void (Socket::*action)());
  TcpSocket::wait_type readiness_for_input() const;
  void await_input();
  bool read();
  void end_input(bool is_orderly);
  void read_and_await();
  void check_for_error();
  void read_to_end();
  void offer(Bytes bytes);
  void offer_kept();
  void note_sent(ssize_t count, size_t offered);
  void end_output();
  void let_protocol_go();
  void close_descriptor();

  bool may_lend() const { return tls_ && is_client_; }
  bool is_better_sent_by_worker(size_t sendable);
  template <typename Work, typename Done>
  void lend(Work work, Done done);
  void shake_hands_on_worker();
  void read_on_worker();
  void send_on_worker(size_t sendable);
  void catch_up();

  Reactor& reactor_;
  const Entrance* entrance_ = nullptr;  // if it was accepted
  Caller* caller_ = nullptr;            // otherwise, while it opens
  mutable TcpSocket socket_;            // Asio gives a descriptor only from one that is not const
  std::unique_ptr<TlsConnection> tls_;
  Address peer_;
  std::unique_ptr<Origin> origin_;  // if it is relayed
  std::unique_ptr<Protocol> protocol_;
  std::shared_ptr<Socket> self_;  // until finish()
  Buffer kept_;                   // input that the protocol has not used
  Timer deadline_;                // for opening, and for closing
  Duration linger_until_{};
  State state_ = State::opening;
  bool is_client_ = false;
  bool expects_preamble_ = false;  // a PROXY header, or the answer to CONNECT
  bool awaiting_read_ = false;
  bool awaiting_write_ = false;
  bool awaiting_error_ = false;
  bool resuming_ = false;
  bool peer_closed_ = false;
  bool half_closed_ = false;
  bool broken_ = false;   // nothing can be sent
  bool is_lent_ = false;  // a worker is using `tls_` or the descriptor
  bool owes_read_ = false;
  bool owes_flush_ = false;
  bool reads_much_ = false;
};

}  // namespace waybill::net
