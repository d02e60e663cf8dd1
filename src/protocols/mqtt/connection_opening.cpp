// CONNECT: the login, the session and the will.
#include "base/log.hpp"
#include "base/random.hpp"
#include "protocols/line/account.hpp"
#include "protocols/mqtt/bus_topics.hpp"
#include "protocols/mqtt/connection.hpp"

namespace waybill::mqtt {
namespace {

// What CONNACK says before MQTT 5, or nothing if the connection is just closed.
std::optional<uint8_t> return_code_of(Code code) {
  switch (code) {
    case Code::unsupported_version:
      return 1;
    case Code::bad_client_id:
      return 2;
    case Code::bad_login:
      return 4;
    case Code::not_authorized:
    case Code::bad_authentication_method:
      return 5;
    default:
      return std::nullopt;
  }
}

}  // namespace

void Connection::refuse_connect(Code code) {
  if (const auto old_code = return_code_of(code)) {
    const bool is_new = version_ == Version::v5;
    const std::array<char, 3> body{0,
                                   is_new ? static_cast<char>(code) : static_cast<char>(*old_code)};
    send(Type::connack, {body.data(), is_new ? 3U : 2U});
  }
}

Checked<protocols::Step> Connection::take_connect(const Packet& packet) {
  Connect connect;
  const Checked<> decoded = connect.decode(packet);
  version_ = connect.version;
  most_to_send_ = connect.max_packet_size;
  wants_reasons_ = connect.wants_reasons;
  WAYBILL_TRY(decoded);
  if (connect.client_id.size() > Session::max_id_size) {
    return fault(Code::bad_client_id,
                 fmt::format("its client id is longer than {} bytes", Session::max_id_size));
  }
  const auto account = protocols::account_in(connect.user.value_or(""), engine_.users());
  if (!login_) {
    using protocols::LoginAttempt;
    login_ = account.user.empty() ? std::make_unique<LoginAttempt>(engine_.logins(), stream())
                                  : std::make_unique<LoginAttempt>(engine_.logins(), stream(),
                                                                   account.user, connect.password);
  }
  if (!login_->is_decided()) {
    return Step::wait;
  }
  const std::optional<engine::Login> login = std::exchange(login_, nullptr)->granted();
  if (!login || !login->is_valid(engine_.context().clock.now())) {
    return account.user.empty()
               ? fault(Code::not_authorized, "it names no user")
               : fault(Code::bad_login, fmt::format("login refused for user '{}'", account.user));
  }
  WAYBILL_TRY(admit_client(connect, account.host, *login));
  return Step::done;
}

// The one that assigns an id is Mosquitto's to the byte, which leaves out the largest packet size.
std::string Connection::connack_for(const Connect& connect, bool is_assigned) const {
  Buffer body;
  body.append_value(uint16_t{0});
  if (version_ == Version::v5) {
    Buffer properties;
    properties.append_value(Tag::topic_alias_maximum);
    properties.append_value(std::byteswap(shared_.settings.max_topic_aliases));
    if (is_assigned) {
      properties.append_value(Tag::assigned_client_id);
      append_string(properties, connect.client_id);
    } else {
      properties.append_value(Tag::maximum_packet_size);
      properties.append_value(std::byteswap(most_to_take_));
    }
    properties.append_value(Tag::receive_maximum);
    properties.append_value(uint16_t{UINT16_MAX});
    body.append_varint(properties.size());
    body.append(properties.view());
  }
  return std::string(body.view());
}

Checked<> Connection::admit_client(Connect& connect, Bytes host_name, const engine::Login& login) {
  const auto host = engine_.open_host(host_name, *login.user);
  if (!host) {
    return refusal(host.error());
  }
  if (connect.will && !is_bus_topic(connect.will->topic, *login.user, **host)) {
    if (is_reserved_topic(connect.will->topic)) {
      return fault(Code::not_authorized, "its will has a reserved topic");
    }
    WAYBILL_TRY(check_rights(*login.user, **host, engine::Right::write,
                             swap_separators(connect.will->topic)));
  }
  const std::string assigned_id =
      connect.client_id.empty() ? fmt::format("auto-{}", random_uuid()) : "";
  connect.client_id = connect.client_id.empty() ? assigned_id : connect.client_id;
  most_to_take_ = std::min(engine_.context().settings.max_message_size, packet_size(max_body_size));
  std::string connack = connack_for(connect, !assigned_id.empty());
  if (packet_size(connack.size()) > most_to_send_) {
    return fault(Code::unexpected, "its maximum packet size has no room for CONNACK");
  }

  const auto opened = shared_.sessions.open(**host, login.user, connect);
  WAYBILL_TRY(opened);
  open(**host, login);
  session_ = opened->session;
  outbox_.emplace(shared_, *this, *session_, connect);
  session_->attach(*this, connect.session_expiry_s.value_or(0));
  const bool will_changed = shared_.wills.lodge(session_->key(), login.user->name, connect);
  // A subscriber that comes back may be what frees a full disk.
  if ((will_changed || session_->is_stored() || opened->ends_stored) &&
      !(opened->is_resumed && engine_.context().store.journal().is_stalled())) {
    hold_until_synced();
  }
  connack[0] = opened->is_resumed && version_ != Version::v3_1 ? 1 : 0;
  send(Type::connack, connack);
  outbox_->start();
  session_->send_retained();

  keep_alive_s_ = connect.keep_alive_s;
  if (keep_alive_s_ > 0) {
    timer_.start(heartbeat());
  } else {
    timer_.stop();
  }
  log_debug("MQTT connection from {}: user '{}', vhost '{}', client id '{}'",
            stream().peer().text(), login.user->name, host_name, connect.client_id);
  return {};
}

}  // namespace waybill::mqtt
