#include "protocols/amqp/encoder.hpp"

#include "base/text.hpp"

namespace waybill::amqp {
namespace {

struct Reply {
  uint16_t code;
  Bytes name;
};

Reply reply_for(Errc code) {
  switch (code) {
    case Errc::forced:
      return {320, "CONNECTION_FORCED"};
    case Errc::access_refused:
      return {403, "ACCESS_REFUSED"};
    case Errc::not_found:
      return {404, "NOT_FOUND"};
    case Errc::resource_locked:
      return {405, "RESOURCE_LOCKED"};
    case Errc::precondition_failed:
      return {406, "PRECONDITION_FAILED"};
    case Errc::bad_frame:
      return {501, "FRAME_ERROR"};
    case Errc::malformed:
      return {502, "SYNTAX_ERROR"};
    case Errc::command_invalid:
      return {503, "COMMAND_INVALID"};
    case Errc::bad_channel:
      return {504, "CHANNEL_ERROR"};
    case Errc::unexpected_frame:
      return {505, "UNEXPECTED_FRAME"};
    case Errc::not_allowed:
      return {530, "NOT_ALLOWED"};
    case Errc::not_implemented:
      return {540, "NOT_IMPLEMENTED"};
    default:
      return {541, "INTERNAL_ERROR"};
  }
}

}  // namespace

void write_heartbeat(Buffer& out) {
  char* to = put_frame_front(out.reserve(frame_overhead), FrameType::heartbeat, 0, 0);
  out.commit(put(to, frame_end));
}

bool is_soft(const Error& error) {
  return reply_for(error.code).code / 100 == 4;
}

std::string reply_text(const Error& error) {
  return fmt::format("{} - {}", reply_for(error.code).name, error.text);
}

void write_close(Buffer& out, uint16_t channel, const Error& error, Method cause) {
  constexpr Bytes ellipsis = "...";
  std::string text = reply_text(error);
  if (text.size() > UINT8_MAX) {
    text.resize(cut_between_characters(text, UINT8_MAX - ellipsis.size()).size());
    text += ellipsis;
  }
  MethodWriter(out, channel, channel == 0 ? Method::connection_close : Method::channel_close)
      .u16(reply_for(error.code).code)
      .short_string(text)
      .u32(std::to_underlying(cause));
}

}  // namespace waybill::amqp
