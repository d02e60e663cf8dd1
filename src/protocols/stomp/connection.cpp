#include "protocols/stomp/connection.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/version.hpp"

namespace waybill::stomp {
namespace {

constexpr size_t max_body_before_login = kib;
// A blocked client is not read, so heart-beats go to it even if it asked for none: sending is the
// only way to notice that it has gone.
constexpr Duration beat_while_blocked = 10s;
// A client is looked at twice an interval, and is dead after two whole intervals of silence.
constexpr uint8_t most_silent_ticks = 4;
// After DISCONNECT the client should close first. Ruby's fails if we do while it is still in the
// call that sent the frame.
constexpr Duration parting_time = 250ms;
constexpr Bytes default_host = "/";

}  // namespace

Connection::Connection(Server::Shared& server, net::Stream& stream)
    : Wire(server.engine, stream, server.settings.handshake_timeout),
      server_(server),
      decoder_(server.decoded, max_body_before_login),
      beat_timer_(context().clock, [this] { beat(); }),
      subscriptions_(*this),
      transactions_(*this, subscriptions_),
      sender_(*this, subscriptions_, server.sent) {}

Connection::~Connection() {
  wind_down();
}

size_t Connection::receive(Bytes bytes) {
  Frame& frame = server_.frame;
  Bytes rest = bytes;
  while (is_listed()) {
    rest.remove_prefix(Decoder::padding(rest));
    if (rest.empty()) {
      break;
    }
    const Result<bool> whole = decoder_.decode(rest, frame);
    if (!whole || !*whole) [[unlikely]] {
      if (!whole) {
        close_with(whole.error(), frame.get(Header::receipt));
      }
      break;
    }
    const Result<Step> step = is_flooded() ? Step::wait : take(frame);
    if (!step) [[unlikely]] {
      close_with(step.error(), frame.get(Header::receipt));
    } else if (*step == Step::wait) [[unlikely]] {
      stream().pause();
      break;
    }
    decoder_.advance();
    rest.remove_prefix(frame.size);
  }
  return is_listed() ? bytes.size() - rest.size() : bytes.size();
}

Result<Step> Connection::take(Frame& frame) {
  if (!has_client()) [[unlikely]] {
    return connect(frame);
  }
  auto step = request([&] { return carry_out(frame); });
  if (step == Step::done && frame.has(Header::receipt) && !has_left()) {
    write_receipt(frame.get(Header::receipt));
  }
  if (frame.command == Command::disconnect && step != Step::wait) [[unlikely]] {
    has_disconnected_ = true;
    beat_timer_.stop();
    timer_.start(parting_time);
  }
  return step;
}

Result<Step> Connection::carry_out(Frame& frame) {
  if (frame.command == Command::send) [[likely]] {
    if (frame.has(Header::transaction)) [[unlikely]] {
      return transactions_.send(frame, sender_);
    }
    if (!sending_) [[unlikely]] {
      sending_ = std::make_unique<Channel>(*this);
    }
    return admit(frame.size) ? sender_.send(frame, sending_->session()) : Step::wait;
  }
  if (frame.command != Command::ack && frame.command != Command::nack) {
    return carry_out_rarely(frame);
  }
  auto settlement = subscriptions_.read_settlement(frame);
  WAYBILL_TRY(settlement);
  if (frame.has(Header::transaction)) {
    WAYBILL_TRY(transactions_.settle(frame, *settlement));
  } else {
    subscriptions_.settle(*settlement);
  }
  return Step::done;
}

Result<Step> Connection::carry_out_rarely(const Frame& frame) {
  if (frame.command == Command::disconnect) {
    end_sessions();
    return Step::done;
  }
  context().run_queues();  // what it meets must follow from all that came before it
  switch (frame.command) {
    case Command::subscribe:
      return as_step(subscriptions_.subscribe(frame));
    case Command::unsubscribe:
      return as_step(subscriptions_.unsubscribe(frame));
    case Command::begin:
      return as_step(transactions_.begin(frame));
    case Command::commit:
      return transactions_.commit(frame);
    case Command::abort:
      return as_step(transactions_.abort(frame));
    default:
      return fail(Errc::command_invalid, "this connection has logged in already");
  }
}

Result<Step> Connection::connect(Frame& frame) {
  if (frame.command != Command::connect && frame.command != Command::stomp) {
    return fail(Errc::command_invalid, "You must log in using CONNECT first");
  }
  auto terms = Terms::agree(frame);
  WAYBILL_TRY(terms);
  // Clients with no login or password to give often send empty ones.
  const Bytes user = frame.find("login").value_or("");
  const Bytes password = frame.find("passcode").value_or("");
  if (!login_ && user.empty()) {
    login_.emplace(engine_.logins(), stream());
  } else if (!login_) {
    login_.emplace(engine_.logins(), stream(), user,
                   password.empty() ? std::nullopt : std::optional(password));
  }
  if (!login_->is_decided()) {
    return Step::wait;
  }
  const std::optional<engine::Login>& login = login_->granted();
  if (!login || !login->is_valid(context().clock.now())) {
    return fail(Errc::access_refused, "Access refused for user '{}'",
                cut_between_characters(user, UINT8_MAX));
  }
  auto host = open_host(frame.find("host").value_or(""), *login);
  WAYBILL_TRY(host);
  open(**host, *login);
  login_.reset();
  terms_ = std::move(*terms);
  client().set_name(terms_.client_id);
  terms_.by_certificate = (user.empty() || password.empty()) && stream().tls() != nullptr &&
                          stream().tls()->peer_common_name == client().user_name();
  decoder_.version = terms_.version;
  decoder_.max_body_size = context().settings.max_message_size;
  log_debug("STOMP connection from {}: user '{}', vhost '{}'", stream().peer().text(),
            client().user_name(), (*host)->name());

  FrameWriter(output(), Version::v1_0)  // no version escapes this frame
      .command("CONNECTED")
      .header("version", version_names[std::to_underlying(terms_.version)])
      .header("session", terms_.session)
      .header("server", fmt::format("Waybill/{}", version()))
      .header("heart-beat", fmt::format("{},{}", terms_.broker_beat / 1ms, heartbeat() / 1ms))
      .finish();
  timer_.stop();
  tick();
  beat();
  return Step::done;
}

Result<engine::VirtualHost*> Connection::open_host(Bytes name, const engine::Login& login) const {
  if (engine_.find_host(name) != nullptr) {
    return engine_.open_host(name, *login.user);
  }
  if (name.empty() || server_.machine_names.contains(name)) {
    return engine_.open_host(default_host, *login.user);
  }
  return fail(Errc::not_allowed,
              "vhost {} not found. If that is a name of this machine, send 'host:/' or add it to "
              "stomp.host_names",
              cut_between_characters(name, UINT8_MAX));
}

void Connection::end_sessions() {
  Wire::end_sessions([&] {
    transactions_.clear();
    subscriptions_.clear();
    sending_.reset();
  });
}

void Connection::close_with(const Error& error, Bytes receipt) {
  if (has_disconnected_) {
    return leave();
  }
  refuse(error, {"receipt-id", receipt});
  end_sessions();
}

void Connection::stop() {
  close_with({Errc::forced, "broker forced connection closure with reason 'shutdown'"});
}

engine::ConnectionDetails Connection::details() const {
  static constexpr std::array<Bytes, 3> protocols{"Web STOMP 1.0", "Web STOMP 1.1",
                                                  "Web STOMP 1.2"};
  static const TableWriter properties = TableWriter().text("product", "STOMP client");
  engine::ConnectionDetails details = Wire::details();
  const Bytes protocol = protocols[std::to_underlying(terms_.version)];
  details.protocol = stream().is_websocket() ? protocol : protocol.substr(protocol.find("STOMP"));
  details.mechanism = terms_.by_certificate ? "EXTERNAL" : "PLAIN";
  details.client_properties = properties.view();
  return details;
}

void Connection::tick() {
  if (has_disconnected_ && !has_left()) {
    leave();
  } else if (!has_left() && login_ && !login_->is_decided()) {
    timer_.start(server_.settings.handshake_timeout);  // the wait is ours
  } else if (has_left() || !has_client()) {
    log_debug("the STOMP connection from {} timed out", stream().peer().text());
    stream().abort();
  } else if (heartbeat() > 0s) {
    silent_ticks_ = has_been_heard() ? 0 : silent_ticks_ + 1;
    timer_.start(heartbeat() / 2);
    if (silent_ticks_ > most_silent_ticks) {
      close_with({Errc::not_allowed, fmt::format("missed heart-beats from the client, which "
                                                 "promised one every {} ms",
                                                 heartbeat() / 1ms)});
    }
  }
}

void Connection::announce(engine::Hindrance /*hindrance*/) {
  if (!beat_timer_.running()) {
    beat_timer_.start(beat_while_blocked);
  }
}

// Silence is noticed at the second look, which must still be in time.
void Connection::beat() {
  const Duration promised = terms_.broker_beat;
  if (!is_listed() || (promised == 0s && !is_blocked())) {
    return;
  }
  if (has_been_quiet()) {
    Buffer frame;
    frame.append("\n");
    send_heartbeat(std::move(frame));
  }
  note_written();
  beat_timer_.start(promised > 0s ? promised * 2 / 5 : beat_while_blocked);
}

}  // namespace waybill::stomp
