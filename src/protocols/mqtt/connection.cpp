// A connection's signs of life, and its end. connection_opening.cpp has its CONNECT, and
// connection_packets.cpp all that follows.
#include "protocols/mqtt/connection.hpp"

#include "base/log.hpp"
#include "base/text.hpp"

namespace waybill::mqtt {
namespace {

// Room for a will of the largest size, with its topic and properties.
constexpr uint32_t most_before_login = 256 * kib;

// These are not the client's fault.
bool is_routine(Code code) {
  return code == Code::shutting_down || code == Code::taken_over ||
         code == Code::administrative_action;
}

}  // namespace

Connection::Connection(Shared& shared, net::Stream& stream)
    : Line(shared.engine, stream, shared.settings.handshake_timeout),
      shared_(shared),
      most_to_take_(most_before_login) {}

Connection::~Connection() {
  detach();
}

bool Connection::send(Type type, Bytes body) {
  const bool fits = packet_size(body.size()) <= most_to_send_;
  if (fits) {
    write_packet(output(), type, body);
  }
  return fits;
}

void Connection::send_refusal(Type type, Bytes start, const Fault& why) {
  constexpr size_t longest_reason = 4 * kib;
  Buffer body;
  body.append(start);
  body.append_value(why.code);
  const size_t bare_size = body.size();
  const Bytes reason = cut_between_characters(why.text, longest_reason);
  if (why.is_told && (wants_reasons_ || type == Type::disconnect) && is_string(reason)) {
    body.append_varint(3 + reason.size());
    body.append_value(Tag::reason_string);
    append_string(body, reason);
  }
  if (!send(type, body.view())) {
    send(type, body.view().substr(0, bare_size));
  }
}

void Connection::detach(std::optional<uint32_t> new_expiry_s) {
  wind_down();
  if (Session* session = std::exchange(session_, nullptr)) {
    outbox_.reset();
    shared_.wills.arm(session->key(), new_expiry_s);
    session->detach();
  }
}

void Connection::close_with(const Fault& why) {
  if (has_left()) {
    return;
  }
  const std::string peer = stream().peer().text();
  if (is_routine(why.code)) {
    log_debug("closing the MQTT connection from {}: {}", peer, why.text);
  } else {
    log_warning("closing the MQTT connection from {}: {}", peer, why.text);
  }
  if (session_ == nullptr) {
    refuse_connect(why.code);
  } else if (version_ == Version::v5 && why.code != Code::unexpected) {
    send_refusal(Type::disconnect, {}, why);
  }
  detach();
  leave();
}

void Connection::time_out(engine::Session& /*session*/, const Error& /*why*/) {
  close_with(
      {Code::failure, "it has not acknowledged a message within its queue's consumer-timeout"});
}

void Connection::tick() {
  if (session_ == nullptr) {
    if (login_ && !has_left()) {
      timer_.start(shared_.settings.handshake_timeout);  // the wait is ours
    } else {
      log_debug("the MQTT connection from {} timed out", stream().peer().text());
      stream().abort();
    }
    return;
  }
  const Duration now = engine_.context().clock.uptime();
  // A client that is not being read may have asked for this, and sending shows if it has gone. A
  // stalled one's answer is stuck behind the rest.
  const bool stalls = is_stalled();
  if (stalls || (is_blocked() && stream().is_paused())) {
    Buffer packet;
    write_packet(packet, Type::pingresp, {});
    send_heartbeat(std::move(packet));
  }
  if (stream().is_paused() && has_been_heard()) {
    heard_at_ = now;
  }
  const Duration left = heard_at_ + heartbeat() * 3 / 2 - now;
  if (left <= 0ms) {
    close_with({Code::keep_alive_timeout, "it has been silent for longer than its keep-alive"});
  } else {
    timer_.start(std::min(left, stalls ? heartbeat() / 2 : heartbeat()));
  }
}

engine::ConnectionDetails Connection::details() const {
  constexpr std::array<Bytes, 3> names{"Web MQTT 3.1", "Web MQTT 3.1.1", "Web MQTT 5.0"};
  engine::ConnectionDetails details = Line::details();
  details.protocol = names.at(std::to_underlying(version_) - std::to_underlying(Version::v3_1))
                         .substr(stream().is_websocket() ? 0 : Bytes("Web ").size());
  if (!client_properties_ && session_ != nullptr) {
    client_properties_ = std::make_unique<TableWriter>();
    client_properties_->text("client_id", session_->id());
  }
  details.client_properties = client_properties_ ? client_properties_->view() : Table();
  return details;
}

}  // namespace waybill::mqtt
