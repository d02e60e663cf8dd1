#include "connectors/amqp_line.hpp"

#include "base/version.hpp"
#include "bus/answer_text.hpp"

namespace waybill::connectors {
namespace {

using amqp::Method;
using amqp::MethodWriter;
using Awaits = amqp::Incoming::Awaits;

constexpr Duration longest_stop = 1s;

// Zero stands for no limit.
template <typename T>
T lower_limit(T ours, T theirs) {
  return theirs == 0 ? ours : std::min(ours, theirs);
}

}  // namespace

AmqpLine::AmqpLine(net::Loop& loop, Terms terms)
    : Line(loop, std::move(terms.server)),
      wanted_heartbeat_(terms.heartbeat),
      connection_name_(std::move(terms.connection_name)),
      most_bytes_(terms.most_bytes),
      timer_(clock(), [this] { tick(); }) {}

AmqpLine::~AmqpLine() {
  close();
}

void AmqpLine::open() {
  is_closed_ = false;
  frame_max_ = amqp::most_frame_max;
  heartbeat_ = wanted_heartbeat_;
  incoming_.clear();
  dial();
}

void AmqpLine::close() {
  if (std::exchange(is_tuned_, false)) {
    MethodWriter(output(), 0, Method::connection_close).u16(200).short_string("Goodbye").u32(0);
  }
  hang_up();
  timer_.stop();
  blockage_.reset();
  is_closed_ = true;
}

void AmqpLine::drop(std::string cause, uint16_t channel_code) {
  close();
  lost({bus::fit_to_show(std::move(cause), {server().password}), channel_code});
}

void AmqpLine::ended(std::string cause) {
  drop(std::move(cause));
}

void AmqpLine::opened() {
  output().append(amqp::protocol_header);
  last_heard_ = clock().uptime();
  timer_.start(heartbeat_ / 2);
}

// Answers that are on their way save doubles.
void AmqpLine::stop() {
  stops_at_ = clock().uptime() + longest_stop;
  tick();
}

void AmqpLine::tick() {
  const Duration now = clock().uptime();
  if (stops_at_) {
    is_busy() && now < *stops_at_ ? timer_.start(5ms) : close();
    return;
  }
  if (stream() != nullptr && stream()->is_paused()) {
    last_heard_ = now;
  }
  if (now - last_heard_ > 2 * heartbeat_) {
    drop(fmt::format("{} has been silent for two heartbeats", name()));
    return;
  }
  if (is_tuned_) {
    amqp::write_heartbeat(output());
  }
  timer_.start(heartbeat_ / 2);
}

size_t AmqpLine::receive(Bytes bytes) {
  last_heard_ = clock().uptime();
  const net::Stream* const source = stream();
  Bytes rest = bytes;
  Result<> taken;
  while (taken && stream() == source && !source->is_paused()) {
    const auto frame = amqp::next_frame(rest, frame_max_);
    if (!frame) {
      taken = amqp::explain_missing_frame(rest, frame_max_);
      break;
    }
    rest.remove_prefix(frame->payload.size() + amqp::frame_overhead);
    taken = take_frame(*frame);
  }
  if (!taken) {
    drop(is_tuned_ ? fmt::format("{} broke the protocol: {}", name(), taken.error().text)
                   : fmt::format("{} does not speak AMQP 0-9-1", name()));
  } else if (stream() == source) {
    incoming_.keep();
  }
  return bytes.size() - rest.size();
}

Result<> AmqpLine::take_frame(const amqp::Frame& frame) {
  if (frame.type == amqp::FrameType::heartbeat) {
    return {};
  }
  if (frame.channel == channel && incoming_.awaits() != Awaits::method) {
    return take_content(frame);
  }
  if (frame.type != amqp::FrameType::method || frame.payload.size() < sizeof(Method) ||
      frame.channel > channel) {
    return amqp::unexpected_frame(frame);
  }
  return take_any_method(frame);
}

Result<> AmqpLine::take_any_method(const amqp::Frame& frame) {
  amqp::MethodFields fields(frame);
  const Method kind = amqp::method_of(frame);
  if (kind == amqp::ok(Method::connection_open)) {
    method(Method::channel_open).short_string("");
    return {};
  }
  if (kind == amqp::ok(Method::channel_open)) {
    begin();
    return {};
  }
  switch (kind) {
    case Method::connection_start:
      return log_in(fields);
    case Method::connection_tune:
      return tune(fields);
    case Method::connection_close:
    case Method::channel_close: {
      const auto code = fields.big<uint16_t>();
      amqp::write_method(output(), frame.channel, amqp::ok(kind));
      is_tuned_ &= frame.channel != 0;
      drop(fmt::format("{} says: {} {}", name(), code, fields.short_string()),
           frame.channel != 0 ? code : 0);
      return {};
    }
    case Method::connection_blocked:
    case Method::connection_unblocked:
      blockage_.reset();
      if (kind == Method::connection_blocked) {
        blockage_ = fields.short_string();
      }
      blocking_changed();
      return {};
    case Method::channel_flow: {
      const auto [is_active] = fields.flags<1>();
      method(amqp::ok(kind)).flag(is_active);
      blockage_ = is_active ? std::nullopt : std::optional<std::string>("channel.flow");
      blocking_changed();
      return {};
    }
    case Method::basic_deliver:
    case Method::basic_return: {
      // A consumer's tag and a flag, or a reply's code and text, are of no use here.
      fields.bytes(kind == Method::basic_return ? 2 : 0);
      fields.short_string();
      tag_ = kind == Method::basic_deliver ? fields.big<uint64_t>() : 0;
      fields.bytes(kind == Method::basic_deliver ? 1 : 0);
      const Bytes exchange = fields.short_string();
      incoming_.start(exchange, fields.short_string(), false);
      return fields.finish();
    }
    default:
      return take_method(kind, fields);
  }
}

Result<> AmqpLine::take_content(const amqp::Frame& frame) {
  if (incoming_.awaits() == Awaits::header && frame.type == amqp::FrameType::header) {
    ByteReader reader(frame.payload);
    reader.big<uint32_t>();
    missing_ = reader.big<uint64_t>();
    if (!reader.ok()) {
      return amqp::bad_frame(frame, "it is too short");
    }
    incoming_.set_header(reader.rest(), missing_);
  } else if (incoming_.awaits() == Awaits::body && frame.type == amqp::FrameType::body &&
             frame.payload.size() <= missing_) {
    missing_ -= frame.payload.size();
    if (incoming_.body_size() <= most_bytes_) {
      incoming_.add_body(frame.payload);
    }
  } else {
    return amqp::unexpected_frame(frame);
  }
  if (missing_ == 0) {
    take_message(tag_, incoming_.message(), incoming_.body_size() > most_bytes_);
    incoming_.clear();
  }
  return {};
}

Result<> AmqpLine::log_in(amqp::MethodFields& fields) {
  fields.big<uint16_t>();
  fields.table();
  const Bytes mechanisms = fields.long_string();
  fields.long_string();
  WAYBILL_TRY(fields.finish());
  const bool has_user = !server().user.empty();
  const Bytes mechanism = has_user || server().tls.certificate.empty() ? "PLAIN" : "EXTERNAL";
  if (!mechanisms.contains(mechanism)) {
    drop(fmt::format("{} does not offer the login {}", name(), mechanism));
    return {};
  }
  std::string response;
  if (mechanism == "PLAIN") {
    response = fmt::format("{0}{1}{0}{2}", '\0', has_user ? server().user : "guest",
                           has_user ? server().password : "guest");
  }
  TableWriter capabilities;
  for (const Bytes capability : {"publisher_confirms", "basic.nack", "consumer_cancel_notify",
                                 "connection.blocked", "authentication_failure_close"}) {
    capabilities.flag(capability, true);
  }
  TableWriter about;
  about.text("product", "Waybill").text("version", version());
  about.text("connection_name", connection_name_).table("capabilities", capabilities.view());
  MethodWriter(output(), 0, Method::connection_start_ok, about.bytes().size() + response.size())
      .long_string(about.bytes())
      .short_string(mechanism)
      .long_string(response)
      .short_string("en_US");
  return {};
}

Result<> AmqpLine::tune(amqp::MethodFields& fields) {
  fields.big<uint16_t>();
  frame_max_ =
      std::max(lower_limit(amqp::most_frame_max, fields.big<uint32_t>()), amqp::least_frame_max);
  const auto seconds = lower_limit<uint16_t>(wanted_heartbeat_.count(), fields.big<uint16_t>());
  WAYBILL_TRY(fields.finish());
  heartbeat_ = seconds * 1s;
  timer_.start(heartbeat_ / 2);
  is_tuned_ = true;
  MethodWriter(output(), 0, Method::connection_tune_ok).u16(channel).u32(frame_max_).u16(seconds);
  MethodWriter(output(), 0, Method::connection_open)
      .short_string(server().path.empty() ? "/" : server().path)
      .short_string("")
      .flag(false);
  return {};
}

}  // namespace waybill::connectors
