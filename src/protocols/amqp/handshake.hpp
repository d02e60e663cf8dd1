// From the protocol header to connection.open: login, tuning and the virtual host. The engine's
// thread only.
#pragma once

#include "engine/engine.hpp"
#include "protocols/amqp/decoder.hpp"
#include "protocols/amqp/wire.hpp"
#include "protocols/line/login_attempt.hpp"

namespace waybill::amqp {

struct Settings {
  std::chrono::seconds heartbeat = 60s;  // proposed; the client has the last word
  Duration handshake_timeout = 10s;
};

class Handshake {
 public:
  // Greets the client.
  Handshake(net::Stream& stream, engine::Engine& engine, const Settings& settings);

  // A method on channel zero.
  Result<Step> take(const Frame& frame);

  // Whether the client expects a connection.close for an error now, and not just a closed socket.
  bool hears_of_errors() const { return hears_of_errors_; }
  bool is_logging_in() const { return login_ && !login_->is_decided(); }
  size_t frame_max() const { return frame_max_; }

  // Null until the handshake is over.
  engine::VirtualHost* host() const { return host_; }
  const engine::Login& login() const { return login_->granted().value(); }
  const Negotiated& negotiated() const { return negotiated_; }

 private:
  Result<Step> start_ok(MethodFields& fields);
  Result<> tune_ok(MethodFields& fields);
  Result<> open(MethodFields& fields);

  net::Stream& stream_;
  engine::Engine& engine_;
  const Settings& settings_;
  Method expected_ = Method::connection_start_ok;
  size_t frame_max_ = 32 * kib;
  bool hears_of_errors_ = false;
  std::optional<protocols::LoginAttempt> login_;
  Negotiated negotiated_;
  engine::VirtualHost* host_ = nullptr;
};

}  // namespace waybill::amqp
