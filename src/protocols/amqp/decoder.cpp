#include "protocols/amqp/decoder.hpp"

#include <span>
#include <utility>

#include <fmt/format.h>

namespace waybill::amqp {
namespace {

// As Erlang prints a binary, since RabbitMQ's errors quote frames that way.
std::string octets(Bytes bytes) {
  const std::span numbers(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  return fmt::format("<<{}>>", fmt::join(numbers, ","));
}

std::string describe(const Frame& frame) {
  constexpr size_t quoted = 16;
  return fmt::format("type {}, {} octets = {}", std::to_underlying(frame.type),
                     frame.payload.size() > quoted ? "first 16" : "all",
                     octets(frame.payload.substr(0, quoted)));
}

}  // namespace

std::unexpected<Error> bad_frame(const Frame& frame, Bytes fault) {
  return fail(Errc::bad_frame, "{}: {}", describe(frame), fault);
}

std::unexpected<Error> unexpected_frame(const Frame& frame) {
  return fail(Errc::unexpected_frame, "{}", describe(frame));
}

Result<> explain_missing_frame(Bytes bytes, size_t frame_max) {
  ByteReader reader(bytes);
  Frame frame{reader.read<FrameType>(), reader.big<uint16_t>()};
  const auto size = reader.big<uint32_t>();
  if (size > frame_max) {
    return bad_frame(frame,
                     fmt::format("{{frame_too_large,{},{}}}", size, frame_max - frame_overhead));
  }
  frame.payload = reader.bytes(size);
  const auto end = reader.read<uint8_t>();
  if (!reader.ok()) {
    return {};
  }
  return bad_frame(frame, fmt::format("{{invalid_frame_end_marker,{}}}", end));
}

std::unexpected<Error> MethodFields::undecodable() const {
  constexpr size_t more_than_fits = 128;
  return waybill::fail(Errc::bad_frame, "cannot decode {}", octets(all_.substr(0, more_than_fits)));
}

}  // namespace waybill::amqp
