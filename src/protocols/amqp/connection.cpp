#include "protocols/amqp/connection.hpp"

#include "base/log.hpp"

namespace waybill::amqp {
namespace {

// How long a client has to answer our connection.close.
constexpr Duration close_patience = 3s;
// A blocked client is not read, so heartbeats go to it even if it asked for none: sending is the
// only way to notice that it has gone.
constexpr Duration tick_without_heartbeats = 10s;
// Programs written for RabbitMQ expect the error of an unconfirmed publish from their next call,
// and Java's client throws something else if it comes sooner. So it waits for that call, this long.
constexpr Duration late_close_delay = 50ms;
constexpr size_t least_method_size = 4;
constexpr size_t least_header_size = 12;

bool is_well_shaped(const Frame& frame) {
  switch (frame.type) {
    case FrameType::method:
      return frame.payload.size() >= least_method_size;
    case FrameType::header:
      return frame.payload.size() >= least_header_size;
    case FrameType::body:
      return true;
    case FrameType::heartbeat:
      return frame.payload.empty();
  }
  return false;
}

bool is_method(const Frame& frame, Method method) {
  return frame.type == FrameType::method && frame.payload.size() >= least_method_size &&
         method_of(frame) == method;
}

}  // namespace

std::unique_ptr<net::Protocol> Server::accept(net::Stream& stream) {
  return std::make_unique<Connection>(*this, stream);
}

Connection::Connection(Server& server, net::Stream& stream)
    : Wire(server.engine, stream, server.settings.handshake_timeout), server_(server) {}

Connection::~Connection() {
  wind_down();
}

size_t Connection::receive(Bytes bytes) {
  size_t used = state_ == State::greeting && !has_left() ? take_greeting(bytes) : 0;
  if (state_ != State::greeting) {
    used += take_frames(bytes.substr(used));
  }
  catch_up();
  return has_left() ? bytes.size() : used;
}

size_t Connection::take_greeting(Bytes bytes) {
  if (!protocol_header.starts_with(bytes.substr(0, protocol_header.size()))) {
    output().append(protocol_header);
    leave();
  } else if (bytes.size() >= protocol_header.size()) {
    handshake_ = std::make_unique<Handshake>(stream(), server_.engine, server_.settings);
    frame_max_ = handshake_->frame_max();
    state_ = State::handshake;
    return protocol_header.size();
  }
  return 0;
}

size_t Connection::take_frames(Bytes bytes) {
  Bytes rest = bytes;
  while (!has_left()) {
    const auto frame = next_frame(rest, frame_max_);
    if (!frame) [[unlikely]] {
      if (const auto whole = explain_missing_frame(rest, frame_max_); !whole) {
        close_with(whole.error(), Method::none);
        leave();  // no further frame can be found
      }
      break;
    }
    const Result<Step> step = is_flooded() ? Step::wait : take(*frame);
    if (!step) [[unlikely]] {
      refuse(*frame, step.error());
    } else if (*step == Step::wait) [[unlikely]] {
      stream().pause();
      break;
    }
    rest.remove_prefix(frame->payload.size() + frame_overhead);
  }
  return bytes.size() - rest.size();
}

Result<Step> Connection::take(const Frame& frame) {
  // The channel class opens and closes channels, which is the connection's business.
  constexpr uint16_t channel_class = 20;
  const bool is_usual =
      current_ != nullptr && frame.channel == current_number_ &&
      (frame.type == FrameType::body ||
       (frame.type == FrameType::header && frame.payload.size() >= least_header_size) ||
       (frame.type == FrameType::method && frame.payload.size() >= least_method_size &&
        load_big<uint16_t>(frame.payload.data()) != channel_class));
  return is_usual ? current_->take(frame) : take_rarely(frame);
}

Result<Step> Connection::take_rarely(const Frame& frame) {
  if (state_ == State::closing) {
    if (frame.channel == 0 && is_method(frame, Method::connection_close)) {
      write_method(output(), 0, Method::connection_close_ok);
      leave();
    } else if (frame.channel == 0 && is_method(frame, Method::connection_close_ok)) {
      leave();
    }
    return Step::done;
  }
  if (frame.type == FrameType::method) {
    send_late_close();
  }
  if (!is_well_shaped(frame)) {
    return bad_frame(frame, "unknown_frame");
  }
  if (frame.type == FrameType::heartbeat) {
    return frame.channel == 0 ? Result<Step>(Step::done) : unexpected_frame(frame);
  }
  if (frame.channel != 0) {
    return state_ == State::open ? take_channel_frame(frame) : unexpected_frame(frame);
  }
  if (frame.type != FrameType::method) {
    return unexpected_frame(frame);
  }
  if (state_ == State::handshake && !is_method(frame, Method::connection_close)) {
    return take_handshake(frame);
  }
  WAYBILL_TRY(take_connection_method(frame));
  return Step::done;
}

Result<Step> Connection::take_handshake(const Frame& frame) {
  auto step = handshake_->take(frame);
  frame_max_ = handshake_->frame_max();
  if (engine::VirtualHost* host = handshake_->host()) {
    open(*host, handshake_->login());
    negotiated_ = handshake_->negotiated();
    handshake_.reset();
    state_ = State::open;
    check_heartbeats();
    log_debug("AMQP connection from {}: user '{}', vhost '{}'", stream().peer().text(),
              client().user_name(), host->name());
  }
  return step;
}

Result<> Connection::take_connection_method(const Frame& frame) {
  const Method method = method_of(frame);
  MethodFields fields(frame);
  if (method == Method::connection_close) {
    drop_channels();
    write_method(output(), 0, Method::connection_close_ok);
    leave();
    return {};
  }
  if (method != Method::connection_update_secret) {
    return fail(Errc::bad_channel, "unexpected method in connection state running");
  }
  // A password does not expire, so there is nothing to renew.
  fields.long_string();
  fields.short_string();
  WAYBILL_TRY(fields.finish());
  write_method(output(), 0, ok(method));
  return {};
}

Result<Step> Connection::take_channel_frame(const Frame& frame) {
  const auto found = channels_.find(frame.channel);
  if (found == channels_.end()) {
    WAYBILL_TRY(open_channel(frame));
    return Step::done;
  }
  Channel* channel = found->second.get();
  const bool takes_methods = channel == nullptr || !channel->awaits_content();
  if (takes_methods && is_method(frame, Method::channel_close)) {
    // When both sides close at once, the client's answer to ours is still to come.
    drop_channel(frame.channel);
    if (channel != nullptr) {
      channels_.erase(frame.channel);
    }
    write_method(output(), frame.channel, Method::channel_close_ok);
    return Step::done;
  }
  if (channel == nullptr) {
    if (is_method(frame, Method::channel_close_ok)) {
      channels_.erase(found);
    }
    return Step::done;
  }
  if (takes_methods && is_method(frame, Method::channel_open)) {
    return fail(Errc::bad_channel, "second 'channel.open' seen");
  }
  if (!channel->is_linked()) {
    busy_channels_.push_back(*channel);
  }
  current_ = channel;
  current_number_ = frame.channel;
  return channel->take(frame);
}

Result<> Connection::open_channel(const Frame& frame) {
  if (frame.type != FrameType::method) {
    return fail(Errc::unexpected_frame, "expected method frame, got non method frame instead");
  }
  if (is_method(frame, Method::channel_close_ok)) {
    return {};
  }
  const uint16_t most = negotiated_.channel_max;
  if (channels_.size() >= most) {
    return fail(Errc::not_allowed,
                "number of channels opened ({}) has reached the negotiated channel_max ({})",
                channels_.size(), most);
  }
  if (!is_method(frame, Method::channel_open)) {
    return fail(Errc::bad_channel, "expected 'channel.open'");
  }
  channels_[frame.channel] = std::make_unique<Channel>(*this, frame.channel, server_.publication);
  method(frame.channel, ok(Method::channel_open)).long_string("");
  return {};
}

void Connection::drop_channel(uint16_t number) {
  current_ = nullptr;
  if (auto& channel = channels_.at(number)) {
    channel->wind_up();
    channel.reset();
    hold_until_done_everywhere();
  }
}

// Its exclusive queues go too, before the client is told that the connection is closed.
void Connection::drop_channels() {
  current_ = nullptr;
  for (const auto& [number, channel] : channels_) {
    if (channel) {
      channel->wind_up();
    }
  }
  channels_.clear();
  if (has_client()) {
    client().remove_exclusive_queues();
  }
  hold_until_done_everywhere();
}

void Connection::refuse(const Frame& frame, const Error& error) {
  const Channel* channel = find_in(channels_, frame.channel);
  const bool is_about_method = frame.type == FrameType::method && is_well_shaped(frame) &&
                               error.code != Errc::unexpected_frame;
  Method cause = is_about_method ? method_of(frame) : Method::none;
  if (channel != nullptr && channel->awaits_content() && is_well_shaped(frame)) {
    cause = Method::basic_publish;
  }
  if (channel == nullptr || !is_soft(error)) {
    const bool is_login = error.code == Errc::access_refused;
    const bool is_channel_limit = error.code == Errc::not_allowed && cause == Method::channel_open;
    close_with(error, is_login || is_channel_limit ? Method::none : cause);
    return;
  }
  const bool is_awaited = cause != Method::basic_publish || channel->confirms();
  close_channel(frame.channel, error);
  if (is_awaited) {
    write_close(output(), frame.channel, error, cause);
    return;
  }
  send_late_close();
  late_close_ = std::make_unique<LateClose>(*this, frame.channel, error);
}

void Connection::time_out(engine::Session& session, const Error& why) {
  const uint16_t number = session.details().number;
  close_channel(number, why);
  write_close(output(), number, why, Method::none);
  stream().resume();  // it may have been waiting in that channel
}

void Connection::close_channel(uint16_t number, const Error& why) {
  log_warning("closing channel {} of {} (user '{}'): {}", number, stream().peer().text(),
              client().user_name(), reply_text(why));
  drop_channel(number);
}

Connection::LateClose::LateClose(Connection& connection, uint16_t number, Error why)
    : channel(number),
      error(std::move(why)),
      timer(connection.server_.engine.context().clock,
            [&connection] { connection.send_late_close(); }) {
  timer.start(late_close_delay);
}

void Connection::send_late_close() {
  if (const auto late = std::move(late_close_); late && is_listed()) {
    write_close(output(), late->channel, late->error, Method::basic_publish);
  }
}

void Connection::close_with(const Error& error, Method cause) {
  if (state_ == State::closing || has_left()) {
    return;
  }
  if (error.code != Errc::forced) {
    log_warning("closing the AMQP connection from {}: {}", stream().peer().text(),
                reply_text(error));
  }
  if (state_ != State::open && !(handshake_ && handshake_->hears_of_errors())) {
    leave();
    return;
  }
  drop_channels();
  write_close(output(), 0, error, cause);
  state_ = State::closing;
  timer_.start(close_patience);
  stream().resume();
}

void Connection::stop() {
  close_with({Errc::forced, "broker forced connection closure with reason 'shutdown'"},
             Method::none);
}

void Connection::catch_up() {
  current_ = nullptr;
  for (auto channel = busy_channels_.begin(); channel != busy_channels_.end();) {
    channel = channel->catch_up() ? std::next(channel) : busy_channels_.erase(channel);
  }
}

void Connection::synced() {
  Wire::synced();
  catch_up();
}

engine::ConnectionDetails Connection::details() const {
  engine::ConnectionDetails details = Wire::details();
  details.protocol = "AMQP 0-9-1";
  details.mechanism = negotiated_.mechanism;
  details.client_properties = Table(negotiated_.client_properties);
  details.frame_max = negotiated_.frame_max;
  details.channel_max = negotiated_.channel_max;
  return details;
}

void Connection::tick() {
  if (is_listed()) {
    check_heartbeats();
  } else if (state_ == State::handshake && !has_left() && handshake_->is_logging_in()) {
    timer_.start(server_.settings.handshake_timeout);  // the wait is ours
  } else {
    log_debug("the AMQP connection from {} timed out", stream().peer().text());
    stream().abort();
  }
}

// It runs twice an interval, and a client is dead after two whole intervals of silence.
void Connection::check_heartbeats() {
  const Duration interval = heartbeat();
  silent_ticks_ = has_been_heard() ? 0 : silent_ticks_ + 1;
  if (interval > 0s && silent_ticks_ > 4) {
    log_warning("closing the AMQP connection from {}: missed heartbeats from client, timeout: {}s",
                stream().peer().text(), interval / 1s);
    stream().abort();
    return;
  }
  if (has_been_quiet() && (interval > 0s || is_blocked())) {
    Buffer frame;
    write_heartbeat(frame);
    send_heartbeat(std::move(frame));
  }
  note_written();
  timer_.start(interval > 0s ? interval / 2 : tick_without_heartbeats);
}

}  // namespace waybill::amqp
