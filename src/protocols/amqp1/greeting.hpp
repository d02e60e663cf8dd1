// From the first protocol header to the one that starts AMQP itself: SASL and the login. Proton's
// own SASL wants its verdict at once, and may bring Cyrus with it. The engine's thread only.
#pragma once

#include "protocols/amqp1/frame.hpp"
#include "protocols/line/login_attempt.hpp"

namespace waybill::amqp1 {

class Greeting {
 public:
  Greeting(engine::Logins& logins, net::Stream& stream) : logins_(logins), stream_(stream) {}

  // Returns how many bytes it used. After a failure the client has been told what it can be.
  Result<size_t> take(Bytes bytes);

  bool is_logging_in() const { return login_ && !login_->is_decided(); }
  bool is_over() const { return awaits_ == Awaits::nothing; }
  // Once it is over.
  const engine::Login& login() const { return login_->granted().value(); }
  Bytes mechanism() const { return mechanism_; }

 private:
  enum class Awaits : uint8_t { first_header, init, response, second_header, nothing };

  Result<size_t> take_header(Bytes bytes);
  Result<size_t> take_frame(Bytes bytes);
  void offer_mechanisms();
  Result<> start_login(Bytes response);
  // For a client that names nobody: EXTERNAL, ANONYMOUS, or nothing if that would be refused.
  Bytes nameless_mechanism() const;

  engine::Logins& logins_;
  net::Stream& stream_;
  Awaits awaits_ = Awaits::first_header;
  std::string mechanism_;
  std::string user_;
  std::optional<protocols::LoginAttempt> login_;
};

}  // namespace waybill::amqp1
