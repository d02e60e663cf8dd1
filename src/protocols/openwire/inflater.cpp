#include "protocols/openwire/inflater.hpp"

#define ZLIB_CONST
#include <zlib.h>

namespace waybill::openwire {
namespace {

// Under a millisecond's work.
constexpr size_t most_inflated_at_once = 128 * kib;

Result<std::string> inflated(Bytes packed, size_t max_size) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = packed.size();
  std::string body;
  int status = inflateInit(&stream);
  while (status == Z_OK && stream.total_out <= max_size) {
    body.resize(std::min(max_size + 1, 2 * (body.size() + packed.size())));
    stream.next_out = reinterpret_cast<Bytef*>(body.data()) + stream.total_out;
    stream.avail_out = body.size() - stream.total_out;
    status = ::inflate(&stream, Z_NO_FLUSH);
  }
  body.resize(stream.total_out);
  inflateEnd(&stream);
  if (body.size() > max_size) {
    return fail(Errc::precondition_failed,
                "the compressed body is larger than limits.max_message_size once it is unpacked");
  }
  if (status != Z_STREAM_END) {
    return fail(Errc::precondition_failed, "the compressed body is damaged");
  }
  return body;
}

}  // namespace

Result<std::optional<Bytes>> Inflater::inflate(Bytes packed, size_t max_size) {
  if (!result_) {
    result_ = std::make_shared<std::optional<Result<std::string>>>();
    if (packed.size() <= most_inflated_at_once) {
      *result_ = inflated(packed, std::min(max_size, most_inflated_at_once));
    }
    if (!*result_ || (!**result_ && max_size > most_inflated_at_once)) {
      result_->reset();
      workers_.run(
          Worker::compute,
          [copy = std::string(packed), max_size] { return inflated(copy, max_size); },
          [&stream = stream_, weak = std::weak_ptr(result_)](Result<std::string> body) {
            if (const auto result = weak.lock()) {
              *result = std::move(body);
              stream.resume();
            }
          });
    }
  }
  const std::optional<Result<std::string>>& body = *result_;
  if (!body) {
    return std::nullopt;
  }
  return *body ? Result<std::optional<Bytes>>(**body) : std::unexpected(body->error());
}

}  // namespace waybill::openwire
