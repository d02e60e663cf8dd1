#include "protocols/openwire/connection.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "protocols/line/account.hpp"

namespace waybill::openwire {
namespace {

constexpr size_t size_prefix = 4;
constexpr size_t max_frame_before_login = 16 * kib;
constexpr Duration shortest_look = 10ms;
// A blocked client is not read, so keep-alives go to it even if it asked for none: sending is the
// only way to notice that it has gone.
constexpr Duration idle_look = 10s;
// After its goodbye the client closes first, or it would take the end for a failure.
constexpr Duration parting_patience = 5s;

// ActiveMQ as installed checks no password, so its samples and tutorials all give one of these.
bool is_sample_login(Bytes user, Bytes password) {
  return user == "admin" && (password == "admin" || password == "password");
}

}  // namespace

Connection::Connection(Server::Shared& server, net::Stream& stream)
    : Wire(server.engine, stream, server.settings.handshake_timeout),
      server_(server),
      decoder_(server.decoded),
      keep_alive_timer_(context().clock, [this] { keep_alive(); }) {}

Connection::~Connection() {
  wind_down();
  server_.by_id.erase(id_);
}

// Java's encoding may double a text, and a body just over the limit should get its own exception.
size_t Connection::max_frame_size() const {
  return 2 * context().settings.max_message_size + mib;
}

size_t Connection::receive(Bytes bytes) {
  Bytes rest = bytes;
  while (!has_left() && rest.size() >= size_prefix) {
    const size_t size = load_big<uint32_t>(rest.data());
    const size_t limit = has_client() ? max_frame_size() : max_frame_before_login;
    if (size > limit) [[unlikely]] {
      close_with({Errc::bad_frame,
                  terms_ ? fmt::format("a frame of {} bytes is over the limit of {}", size, limit)
                         : fmt::format("this port is for OpenWire, and the client speaks {}",
                                       Terms::stranger(rest))});
      break;
    }
    if (rest.size() < size_prefix + size) {
      break;
    }
    const auto step = is_flooded() ? Step::wait : take_frame(rest.substr(size_prefix, size));
    if (!step) [[unlikely]] {
      close_with(step.error());
    } else if (*step == Step::wait) [[unlikely]] {
      stream().pause();
      break;
    }
    rest.remove_prefix(size_prefix + size);
  }
  return has_left() ? bytes.size() : bytes.size() - rest.size();
}

Result<Step> Connection::take_frame(Bytes frame) {
  const auto command = decoder_.decode(frame);
  WAYBILL_TRY(command);
  auto step = terms_ ? take(*command) : as_step(negotiate(*command));
  if (step == Step::done) {
    decoder_.advance();
  }
  return step;
}

Result<Step> Connection::take(const Value& command) {
  const Type type = command.type();
  if (type == Type::keep_alive || type == Type::null) {
    if (command[Name::wants_response].is_set()) {
      write(Draft<Type::keep_alive>());
    }
  } else if (type == Type::shutdown) {
    end();
    await_parting();
  } else if (type == Type::broker_info) {
    return fail(Errc::not_implemented, "Waybill joins no network of ActiveMQ brokers");
  } else if (type == Type::remove && command[Name::object].type() == Type::connection_id) {
    if (sessions_) {
      sessions_->remove_consumers(command[Name::broker_sequence].number);
    }
    end();
    await_parting();
    answer(command);
  } else if (!sessions_) [[unlikely]] {
    return connect(command);
  } else if (const auto step = request([&] { return sessions_->carry_out(command); }); !step) {
    answer(command, step.error(),
           is_commit(command) ? "javax.jms.TransactionRolledBackException" : "");
  } else if (*step == Step::wait) {
    return Step::wait;
  } else {
    answer(command);
  }
  return Step::done;
}

Result<> Connection::negotiate(const Value& offer) {
  auto agreed = Terms::agree(offer);
  WAYBILL_TRY(agreed);
  const Terms& terms = terms_.emplace(std::move(*agreed));
  terms.write_answer(max_frame_size(), output());
  decoder_.format = encoder_.format = terms.format;
  const auto id = Draft<Type::broker_id>().set(Name::text, "ID:waybill");
  write(Draft<Type::broker_info>().set(Name::broker, id).set(Name::broker_name, "Waybill"));
  timer_.start(server_.settings.login_timeout);
  silent_for_ = -terms.first_delay;
  keep_alive();
  return {};
}

Result<Step> Connection::connect(const Value& info) {
  if (info.type() != Type::connection_info || has_said_goodbye_) {
    answer(info, {Errc::not_allowed, "the connection is not open"},
           "javax.jms.IllegalStateException");
    return Step::done;
  }
  Result<Step> step = has_client() ? Step::done : log_in(info);
  if (!step) {
    log_warning("closing the OpenWire connection from {}: {}", stream().peer().text(),
                step.error().text);
    // For this class the client closes by itself, and `failover:` does not try again.
    answer(info, step.error(), "java.lang.SecurityException");
    await_parting();
    return Step::done;
  }
  step = step == Step::done ? request([&] { return claim_ids(info); }) : step;
  if (!step && info[Name::is_reconnect].is_set()) {
    return step;  // nobody waits for an answer, and `failover:` will come again
  }
  if (!step) {
    answer(info, step.error(), "javax.jms.InvalidClientIDException");
    return Step::done;
  }
  if (*step == Step::done) {
    timer_.stop();
    sessions_.emplace(Consumer::Outlet{*this, server_.outbound, server_.advisories,
                                       milliseconds_of(context().clock.now()) << 12,
                                       info[Name::is_reconnect].is_set()},
                      server_.inbound);
    answer(info);
  }
  return step;
}

Result<Step> Connection::log_in(const Value& info) {
  const protocols::Account account = protocols::account_in(info[Name::user].bytes, engine_.users());
  const Bytes password = info[Name::password].bytes;
  const bool is_nobody = account.user.empty() || (engine_.logins().has_temporary() &&
                                                  is_sample_login(account.user, password));
  if (!login_ && is_nobody) {
    login_.emplace(engine_.logins(), stream());
  } else if (!login_) {
    login_.emplace(engine_.logins(), stream(), account.user,
                   password.empty() ? std::nullopt : std::optional(password));
  }
  if (!login_->is_decided()) {
    return Step::wait;
  }
  const std::optional<engine::Login> login = login_->granted();
  login_.reset();
  if (!login || !login->is_valid(context().clock.now())) {
    return account.user.empty()
               ? fail(Errc::access_refused, "a user name and a password are needed")
               : fail(Errc::access_refused, "the user name '{}' or its password is wrong",
                      cut_between_characters(account.user, UINT8_MAX));
  }
  const auto host = engine_.open_host(account.host, *login->user);
  WAYBILL_TRY(host);
  open(**host, *login);
  is_by_certificate_ = (account.user.empty() || password.empty()) && stream().tls() != nullptr &&
                       stream().tls()->peer_common_name == client().user_name();
  log_debug("OpenWire connection from {}: user '{}', vhost '{}'", stream().peer().text(),
            client().user_name(), (*host)->name());
  return Step::done;
}

// A client that fails over may be back before its old connection is known to be dead.
Result<Step> Connection::claim_ids(const Value& info) {
  std::string id = fmt::format("{}\n{}", client().user_name(), info[Name::connection].text());
  if (const auto old = server_.by_id.find(id); old != server_.by_id.end()) {
    old->second->close_with({Errc::forced, "the client has connected again"});
  }
  if (const Bytes client_id = info[Name::client_id].bytes; !client_id.empty()) {
    WAYBILL_TRY(claim_client_id(client_id));
  }
  id_ = std::move(id);
  server_.by_id.emplace(id_, this);
  return Step::done;
}

void Connection::await_parting() {
  has_said_goodbye_ = true;
  timer_.start(parting_patience);
}

void Connection::end() {
  server_.by_id.erase(std::exchange(id_, {}));
  if (has_client()) {
    end_sessions([this] { sessions_.reset(); });
  }
}

void Connection::close_with(const Error& error) {
  if (!terms_ && error.code != Errc::forced) {
    log_warning("closing the OpenWire connection from {}: {}", stream().peer().text(), error.text);
  } else if (terms_ && !has_said_goodbye_ && !is_stopping_) {
    report(error);
  }
  if (!has_left()) {
    leave();
  }
  end();
}

// With no exception, which would reach the application although `failover:` copes.
void Connection::stop() {
  is_stopping_ = true;
  close_with({Errc::forced, "the broker is stopping"});
}

engine::ConnectionDetails Connection::details() const {
  engine::ConnectionDetails details = Wire::details();
  details.protocol = "OpenWire";
  details.mechanism = is_by_certificate_ ? "EXTERNAL" : "PLAIN";
  details.client_properties = Table(terms_ ? Bytes(terms_->client_properties) : Bytes());
  details.frame_max = max_frame_size();
  return details;
}

void Connection::tick() {
  if (has_left()) {
    stream().abort();
  } else if (login_ && !login_->is_decided()) {
    timer_.start(server_.settings.handshake_timeout);  // the wait is ours
  } else {
    has_said_goodbye_ ? leave() : close_with({Errc::not_allowed, "it has not logged in in time"});
  }
}

// Quiet is noticed at the second look, which must still be in time.
void Connection::keep_alive() {
  const Duration allowed = heartbeat();
  const Duration interval = allowed > 0s ? std::max(allowed / 3, shortest_look) : idle_look;
  silent_for_ = has_been_heard() ? std::min(silent_for_ + interval, 0ms) : silent_for_ + interval;
  if (has_left()) {
    return;
  }
  if (allowed > 0s && silent_for_ > 2 * allowed) {
    return close_with(
        {Errc::not_allowed, fmt::format("the client was silent, although it promised a keep-alive "
                                        "every {} ms",
                                        allowed / 1ms)});
  }
  if (has_been_quiet() && (allowed > 0s || is_blocked())) {
    Buffer frame;  // it has no cached object, so it may pass other commands
    encoder_.encode(Draft<Type::keep_alive>(), frame);
    send_heartbeat(std::move(frame));
  }
  note_written();
  keep_alive_timer_.start(interval);
}

}  // namespace waybill::openwire
