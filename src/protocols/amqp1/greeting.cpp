#include "protocols/amqp1/greeting.hpp"

#include "base/text.hpp"
#include "protocols/amqp1/writer.hpp"
#include "protocols/line/sasl_plain.hpp"

namespace waybill::amqp1 {
namespace {

// Room for a token in place of a password.
constexpr size_t max_sasl_frame_size = 8 * kib;

template <typename Fill>
void write_sasl_frame(Buffer& out, Descriptor what, Fill fill) {
  const size_t start = out.size();
  out.append(empty_frame);
  Writer(out).describe(what).list(fill);
  put_frame_header(out.data() + start, out.size() - start, FrameType::sasl, 0);
}

void write_sasl_outcome(Buffer& out, bool is_granted) {
  write_sasl_frame(out, Descriptor::sasl_outcome, [&](Writer& fields) {
    fields.number<uint8_t>(Type::uint8, is_granted ? 0 : 1);
  });
}

}  // namespace

Result<size_t> Greeting::take(Bytes bytes) {
  size_t used = 0;
  while (!is_over()) {
    const bool is_header = awaits_ == Awaits::first_header || awaits_ == Awaits::second_header;
    auto size = is_header ? take_header(bytes.substr(used)) : take_frame(bytes.substr(used));
    if (!size && !is_header) {
      write_sasl_outcome(stream_.output(), false);
    }
    WAYBILL_TRY(size);
    if (*size == 0) {
      break;
    }
    used += *size;
  }
  return used;
}

Bytes Greeting::nameless_mechanism() const {
  if (!protocols::LoginAttempt(logins_, stream_).granted()) {
    return {};
  }
  const bool is_certified = stream_.tls() != nullptr && !stream_.tls()->peer_common_name.empty();
  return is_certified ? "EXTERNAL" : "ANONYMOUS";
}

Result<size_t> Greeting::take_header(Bytes bytes) {
  if (bytes.size() < amqp_header.size()) {
    return 0;
  }
  if (awaits_ == Awaits::first_header && bytes.starts_with(sasl_header)) {
    offer_mechanisms();
    return sasl_header.size();
  }
  if (!bytes.starts_with(amqp_header)) {
    stream_.output().append(amqp_header);
    return fail(Errc::bad_frame, "the client did not go on with AMQP 1.0's header");
  }
  if (!login_) {
    mechanism_ = nameless_mechanism();
    if (!login_.emplace(logins_, stream_).granted()) {
      stream_.output().append(sasl_header);  // which says that SASL is required
      return fail(Errc::access_refused, "the client did not log in with SASL");
    }
  }
  awaits_ = Awaits::nothing;
  return amqp_header.size();
}

void Greeting::offer_mechanisms() {
  const std::array<Bytes, 2> names{"PLAIN", nameless_mechanism()};
  stream_.output().append(sasl_header);
  write_sasl_frame(stream_.output(), Descriptor::sasl_mechanisms, [&](Writer& fields) {
    fields.symbols(std::span(names).first(names.back().empty() ? 1 : 2));
  });
  awaits_ = Awaits::init;
}

Result<size_t> Greeting::take_frame(Bytes bytes) {
  auto frame = next_frame(bytes, FrameType::sasl, max_sasl_frame_size);
  WAYBILL_TRY(frame);
  if (frame->size == 0) {
    return 0;
  }
  const bool is_init = awaits_ == Awaits::init;
  if (frame->what != (is_init ? Descriptor::sasl_init : Descriptor::sasl_response)) {
    return fail(Errc::unexpected_frame, "a SASL frame came out of turn");
  }
  const auto [first, second] = fields_of<2>(frame->performative);
  if (is_init) {
    mechanism_ = cut_between_characters(first.text(), 32);
  }
  if (is_init && mechanism_ == "PLAIN" && second.is_null()) {
    write_sasl_frame(stream_.output(), Descriptor::sasl_challenge,
                     [](Writer& fields) { fields.binary(""); });
    awaits_ = Awaits::response;
    return frame->size;
  }
  if (!login_) {
    WAYBILL_TRY(start_login(is_init ? second.data : first.data));
  }
  if (is_logging_in()) {
    stream_.pause();
    return 0;
  }
  if (!login_->granted()) {
    return fail(Errc::access_refused, "{} login refused for user '{}': invalid credentials",
                mechanism_, user_);
  }
  write_sasl_outcome(stream_.output(), true);
  awaits_ = Awaits::second_header;
  return frame->size;
}

Result<> Greeting::start_login(Bytes response) {
  if (!mechanism_.empty() && mechanism_ == nameless_mechanism()) {
    login_.emplace(logins_, stream_);
    return {};
  }
  if (mechanism_ != "PLAIN") {
    return fail(Errc::access_refused, "the SASL mechanism '{}' was not offered", mechanism_);
  }
  const auto credentials = protocols::read_plain(response);
  if (!credentials) {
    return fail(Errc::malformed, "the PLAIN response has no user and password");
  }
  user_ = credentials->user;
  login_.emplace(logins_, stream_, credentials->user, credentials->password);
  return {};
}

}  // namespace waybill::amqp1
