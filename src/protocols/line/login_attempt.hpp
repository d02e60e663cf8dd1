// A login that may take a while. The stream is resumed when it has been decided. The engine's
// thread only.
#pragma once

#include "engine/logins.hpp"
#include "net/stream.hpp"

namespace waybill::protocols {

class LoginAttempt {
 public:
  // With no password, the name must be one that a verified certificate vouches for.
  LoginAttempt(engine::Logins& logins, net::Stream& stream, Bytes user,
               std::optional<Bytes> password);
  // For a client that names no user: it is its certificate's, or with --dev the guest.
  LoginAttempt(engine::Logins& logins, net::Stream& stream);

  bool is_decided() const { return verdict_->decided; }
  // Nothing if it is refused.
  const std::optional<engine::Login>& granted() const { return verdict_->granted; }

 private:
  struct Verdict {
    bool decided = false;
    std::optional<engine::Login> granted;
  };

  std::shared_ptr<Verdict> verdict_ = std::make_shared<Verdict>();
};

}  // namespace waybill::protocols
