#include "protocols/amqp1/connection.hpp"

#include "base/log.hpp"
#include "base/version.hpp"
#include "protocols/amqp1/conversion.hpp"

namespace waybill::amqp1 {
namespace {

constexpr Bytes sole_connection = "sole-connection-for-container";
constexpr std::array<Bytes, 4> connection_capabilities{"ANONYMOUS-RELAY", "DELAYED_DELIVERY",
                                                       "SHARED-SUBS", sole_connection};
constexpr Duration least_idle_timeout = 100ms;
// A blocked client is not read, so it is written to even if it asked for nothing: sending is the
// only way to notice that it has gone.
constexpr Duration longest_tick = 10s;

// Most clients put the machine's name there.
Bytes virtual_host_named(Bytes hostname, const engine::Engine& engine) {
  constexpr Bytes prefix = "vhost:";
  if (hostname.starts_with(prefix)) {
    return hostname.substr(prefix.size());
  }
  return engine.find_host(hostname) != nullptr ? hostname : "/";
}

}  // namespace

Connection::Connection(Server& server, net::Stream& stream)
    : Wire(server, stream), greeting_(std::make_unique<Greeting>(engine_.logins(), stream)) {}

Connection::~Connection() {
  wind_down();
}

size_t Connection::receive(Bytes bytes) {
  size_t used = !driver_ && !has_left() ? take_greeting(bytes) : 0;
  if (driver_ && !has_left()) {
    sessions_.intake().retry();
    used += take_frames(bytes.substr(used));
    sessions_.intake().settle_synced();
    driver_->flush();
    if (server_.scratch.native.capacity() > mib) [[unlikely]] {
      server_.scratch.native = {};
    }
  }
  return has_left() ? bytes.size() : used;
}

size_t Connection::take_greeting(Bytes bytes) {
  const Result<size_t> used = greeting_->take(bytes);
  if (!used) {
    close_with(used.error());
    return 0;
  }
  if (greeting_->is_over()) {
    if (const Result<> loaded = Driver::load()) {
      driver_ = std::make_unique<Driver>(stream(), heartbeat());
    } else {
      close_with(loaded.error());
    }
  }
  return *used;
}

size_t Connection::take_frames(Bytes bytes) {
  Bytes rest = bytes;
  while (!has_left()) {
    auto frame = next_frame(rest, FrameType::amqp, max_frame_size);
    if (!frame) [[unlikely]] {
      close_with(frame.error());
    } else if (frame->size == 0) {
      break;
    } else if (const Result<Step> step = is_flooded() ? Step::wait : take(*frame); !step)
        [[unlikely]] {
      close_with(step.error());
    } else if (*step == Step::wait) [[unlikely]] {
      stream().pause();
      break;
    } else {
      rest.remove_prefix(frame->size);
    }
  }
  return bytes.size() - rest.size();
}

Result<Step> Connection::take(const Frame& frame) {
  if (frame.what == Descriptor::none) {
    return Step::done;
  }
  if (is_open_ == (frame.what == Descriptor::open)) [[unlikely]] {
    return fail(Errc::unexpected_frame, "a connection starts with an open, and has only one");
  }
  if (frame.what == Descriptor::open) {
    return take_open(frame);
  }
  if (frame.what != Descriptor::close) [[likely]] {
    return sessions_.take(frame);
  }
  if (sessions_.intake().has_waiting()) {
    return Step::wait;
  }
  close(nullptr);
  return Step::done;
}

Result<Step> Connection::take_open(const Frame& frame) {
  if (!has_client()) {
    WAYBILL_TRY(enter(frame));
  }
  const auto fields = fields_of<9>(frame.performative);
  const Bytes container = fields[0].text();
  auto step = request([&]() -> Result<Step> {
    if (fields[8].offers(sole_connection)) {
      WAYBILL_TRY(claim_client_id(container));
    } else {
      client().set_name(container);
    }
    return Step::done;
  });
  if (!step && step.error().code == Errc::resource_locked) {
    Buffer info;
    Writer(info).map([](Writer& items) { items.symbol("invalid-field").symbol("container-id"); });
    const Condition why{condition::invalid_field, step.error().text, info.view()};
    close(&why);
    return Step::done;
  }
  if (step == Step::done) {
    send_open(false);
    is_open_ = true;
    greeting_.reset();
    check_idleness();
    log_debug("AMQP 1.0 connection from {}: user '{}', vhost '{}'", stream().peer().text(),
              client().user_name(), client().host().name());
  }
  return step;
}

Result<> Connection::enter(const Frame& open) {
  WAYBILL_TRY(driver_->feed(open));
  const auto fields = fields_of<10>(open.performative);
  if (fields[0].text().size() > UINT8_MAX) {
    return fail(Errc::command_invalid, "a container-id has at most 255 bytes");
  }
  client_idle_timeout_ = Duration(fields[4].uint32());
  if (client_idle_timeout_ > 0s && client_idle_timeout_ < least_idle_timeout) {
    return fail(Errc::command_invalid, "an idle-time-out must be at least {} ms",
                least_idle_timeout.count());
  }
  const engine::Login& login = greeting_->login();
  if (!login.is_valid(context().clock.now())) {
    return fail(Errc::access_refused, "the login of user '{}' has been withdrawn",
                login.user->name);
  }
  auto host = engine_.open_host(virtual_host_named(fields[1].text(), engine_), *login.user);
  WAYBILL_TRY(host);
  mechanism_ = greeting_->mechanism();
  TableWriter properties = table_of(fields[9]);
  if (!properties.view().find("connection_name")) {
    properties.text("connection_name", fields[0].text());
  }
  client_properties_ = properties.bytes();
  Wire::open(**host, login);
  return {};
}

void Connection::send_open(bool has_failed) {
  Buffer properties;
  Writer(properties).map([&](Writer& items) {
    items.symbol("product").string("Waybill").symbol("version").string(version());
    if (has_failed) {
      items.symbol("amqp:connection-establishment-failed").boolean(true);
    }
  });
  driver_->open("waybill-" + engine_.id(), connection_capabilities, properties.view());
}

void Connection::close_with(const Error& error) {
  if (has_left()) {
    return;
  }
  if (error.code != Errc::forced) {
    log_warning("closing the AMQP 1.0 connection from {}: {}", stream().peer().text(), error.text);
  }
  if (!driver_) {
    leave();
    return;
  }
  const Condition why = Condition::of(error);
  close(&why);
}

// What has been taken is still accepted, and the close itself says that all is on disk.
void Connection::close(const Condition* why) {
  if (!is_open_) {
    send_open(true);
  }
  if (has_client()) {
    const bool may_wait = !context().store.journal().is_stalled();
    sessions_.intake().settle_synced();
    if (may_wait) {
      sessions_.intake().settle_all();
    }
    owe_sync(sessions_.has_settled_durably());
    end_sessions([&] { sessions_.clear(); });
    if (may_wait) {
      hold_receipt();
    }
  }
  driver_->close(why);
  leave();
}

void Connection::stop() {
  close_with({Errc::forced, "broker forced connection closure with reason 'shutdown'"});
}

// A message that waits has left the input, so the stream need not be paused.
void Connection::resume() {
  if (sessions_.intake().has_waiting()) {
    stream().pause();
  }
  stream().resume();
}

void Connection::synced() {
  Wire::synced();
  if (is_listed()) {
    sessions_.intake().settle_synced();
    driver_->flush();
  }
}

engine::ConnectionDetails Connection::details() const {
  engine::ConnectionDetails details = Wire::details();
  details.protocol = "AMQP 1.0";
  details.mechanism = mechanism_;
  details.client_properties = Table(client_properties_);
  details.frame_max = max_frame_size;
  details.channel_max = highest_channel;
  return details;
}

void Connection::tick() {
  if (is_listed()) {
    check_idleness();
  } else if (!has_left() && greeting_->is_logging_in()) {
    timer_.start(server_.settings.handshake_timeout);  // the wait is ours
  } else {
    log_debug("the AMQP 1.0 connection from {} timed out", stream().peer().text());
    stream().abort();
  }
}

// Up to two intervals can pass between frames, and the client must get one within its timeout.
void Connection::check_idleness() {
  Duration interval = heartbeat() > 0s ? std::min(heartbeat() / 2, longest_tick) : longest_tick;
  if (client_idle_timeout_ > 0s) {
    interval = std::min(interval, client_idle_timeout_ / 3);
  }
  silence_ = has_been_heard() ? 0s : silence_ + interval;
  if (heartbeat() > 0s && silence_ > 2 * heartbeat()) {
    const Condition why{condition::limit_exceeded,
                        fmt::format("nothing has come from the client for {} ms, and the "
                                    "idle-time-out is {} ms",
                                    silence_.count(), heartbeat().count())};
    log_warning("closing the AMQP 1.0 connection from {}: {}", stream().peer().text(),
                why.description);
    close(&why);
    return;
  }
  if (has_been_quiet() && (client_idle_timeout_ > 0s || is_blocked())) {
    Buffer frame;
    frame.append(empty_frame);
    send_heartbeat(std::move(frame));
  }
  note_written();
  timer_.start(interval);
}

}  // namespace waybill::amqp1
