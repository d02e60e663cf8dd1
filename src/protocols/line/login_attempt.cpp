#include "protocols/line/login_attempt.hpp"

namespace waybill::protocols {
namespace {

engine::Logins::Origin origin_of(const net::Stream& stream) {
  return {stream.peer().host, stream.is_local()};
}

Bytes certified_name(const net::Stream& stream) {
  return stream.tls() != nullptr ? Bytes(stream.tls()->peer_common_name) : Bytes();
}

}  // namespace

LoginAttempt::LoginAttempt(engine::Logins& logins, net::Stream& stream, Bytes user,
                           std::optional<Bytes> password) {
  if (!password) {
    const bool is_vouched_for = !user.empty() && user == certified_name(stream);
    *verdict_ = {true, is_vouched_for ? logins.by_name(user, origin_of(stream)) : std::nullopt};
    return;
  }
  logins.log_in(user, *password, origin_of(stream),
                [&stream, weak = std::weak_ptr(verdict_)](auto granted) {
                  if (const auto verdict = weak.lock()) {
                    *verdict = {true, std::move(granted)};
                    stream.resume();
                  }
                });
}

LoginAttempt::LoginAttempt(engine::Logins& logins, net::Stream& stream) {
  const Bytes name = certified_name(stream);
  *verdict_ = {true, name.empty() ? logins.anonymous(origin_of(stream))
                                  : logins.by_name(name, origin_of(stream))};
}

}  // namespace waybill::protocols
