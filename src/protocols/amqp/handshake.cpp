#include "protocols/amqp/handshake.hpp"

#include "base/log.hpp"
#include "base/version.hpp"
#include "protocols/line/sasl_plain.hpp"

namespace waybill::amqp {
namespace {

struct Credentials {
  Bytes user;
  std::optional<Bytes> password;  // nothing where a certificate vouches for the user
};

Bytes certified_name(const net::Stream& stream) {
  return stream.tls() != nullptr ? Bytes(stream.tls()->peer_common_name) : Bytes();
}

Result<Credentials> read_credentials(Bytes mechanism, Bytes response, Bytes certified) {
  if (mechanism == "EXTERNAL" && !certified.empty()) {
    return Credentials{certified};
  }
  if (mechanism == "PLAIN") {
    if (const auto plain = protocols::read_plain(response)) {
      return Credentials{plain->user, plain->password};
    }
  } else if (mechanism == "AMQPLAIN") {
    const Table fields(response);
    if (fields["LOGIN"].is_text() && fields["PASSWORD"].is_text()) {
      return Credentials{fields.text("LOGIN"), fields.text("PASSWORD")};
    }
  } else {
    return fail(Errc::command_invalid, "unknown authentication mechanism '{}'", mechanism);
  }
  return fail(Errc::malformed, "the {} response has no user and password", mechanism);
}

TableWriter server_properties() {
  TableWriter capabilities;
  for (const Bytes name : {"publisher_confirms", "exchange_exchange_bindings", "basic.nack",
                           "consumer_cancel_notify", "connection.blocked", "consumer_priorities",
                           "authentication_failure_close", "per_consumer_qos", "direct_reply_to"}) {
    capabilities.flag(name, true);
  }
  TableWriter properties;
  properties.table("capabilities", capabilities.view())
      .text("product", "Waybill")
      .text("version", version())
      .text("platform", "C++");
  return properties;
}

// Zero asks for no limit, and gets the broker's.
Result<uint32_t> agree(Bytes name, uint32_t asked, uint32_t least, uint32_t most) {
  if (asked != 0 && (asked < least || asked > most)) {
    const bool low = asked < least;
    return fail(Errc::not_allowed, "negotiated {} = {} is {} allowed value ({})", name, asked,
                low ? "lower than the minimum" : "higher than the maximum", low ? least : most);
  }
  return asked == 0 ? most : asked;
}

}  // namespace

Handshake::Handshake(net::Stream& stream, engine::Engine& engine, const Settings& settings)
    : stream_(stream), engine_(engine), settings_(settings) {
  const TableWriter properties = server_properties();
  MethodWriter(stream_.output(), 0, Method::connection_start, properties.bytes().size())
      .u8(0)
      .u8(9)
      .long_string(properties.bytes())
      .long_string(certified_name(stream).empty() ? "PLAIN AMQPLAIN" : "PLAIN AMQPLAIN EXTERNAL")
      .long_string("en_US");
}

Result<Step> Handshake::take(const Frame& frame) {
  if (method_of(frame) != expected_) {
    return fail(Errc::bad_channel, "unexpected method in connection state starting");
  }
  MethodFields fields(frame);
  if (expected_ == Method::connection_start_ok) {
    return start_ok(fields);
  }
  WAYBILL_TRY(expected_ == Method::connection_tune_ok ? tune_ok(fields) : open(fields));
  return Step::done;
}

Result<Step> Handshake::start_ok(MethodFields& fields) {
  const Table properties = fields.table();
  const Table capabilities = properties["capabilities"].table();
  const Bytes mechanism = fields.short_string();
  const Bytes response = fields.long_string();
  fields.short_string();  // locale
  WAYBILL_TRY(fields.finish());
  const auto credentials = read_credentials(mechanism, response, certified_name(stream_));
  WAYBILL_TRY(credentials);

  if (!login_) {
    login_.emplace(engine_.logins(), stream_, credentials->user, credentials->password);
  }
  if (!login_->is_decided()) {
    return Step::wait;
  }
  if (!login_->granted()) {
    log_warning("{} login refused for user '{}' from {}: invalid credentials", mechanism,
                credentials->user, stream_.peer().text());
    hears_of_errors_ = capabilities.flag("authentication_failure_close");
    return fail(Errc::access_refused,
                "Login was refused using authentication mechanism {}. For details see the broker "
                "logfile.",
                mechanism);
  }
  hears_of_errors_ = true;
  negotiated_.mechanism = mechanism;
  negotiated_.client_properties = properties.bytes();
  negotiated_.hears_of_cancels = capabilities.flag("consumer_cancel_notify");
  negotiated_.hears_of_blocks = capabilities.flag("connection.blocked");
  MethodWriter(stream_.output(), 0, Method::connection_tune)
      .u16(most_channels)
      .u32(most_frame_max)
      .u16(settings_.heartbeat.count());
  expected_ = Method::connection_tune_ok;
  return Step::done;
}

Result<> Handshake::tune_ok(MethodFields& fields) {
  const auto channel_max = agree("channel_max", fields.big<uint16_t>(), 1, most_channels);
  const auto frame_max =
      agree("frame_max", fields.big<uint32_t>(), least_frame_max, most_frame_max);
  negotiated_.heartbeat = std::chrono::seconds(fields.big<uint16_t>());
  WAYBILL_TRY(fields.finish());
  WAYBILL_TRY(channel_max);
  WAYBILL_TRY(frame_max);
  negotiated_.channel_max = *channel_max;
  frame_max_ = negotiated_.frame_max = *frame_max;
  expected_ = Method::connection_open;
  return {};
}

Result<> Handshake::open(MethodFields& fields) {
  const Bytes name = fields.short_string();
  fields.short_string();  // reserved
  fields.flags<1>();
  WAYBILL_TRY(fields.finish());
  if (!login().is_valid(engine_.context().clock.now())) {
    return fail(Errc::access_refused, "the login of user '{}' has been withdrawn",
                login().user->name);
  }
  auto host = engine_.open_host(name, *login().user);
  WAYBILL_TRY(host);
  host_ = *host;
  MethodWriter(stream_.output(), 0, ok(Method::connection_open)).short_string("");
  return {};
}

}  // namespace waybill::amqp
