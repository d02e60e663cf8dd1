#include "protocols/stomp/boundary.hpp"

#include "base/text.hpp"

namespace waybill::stomp {

size_t first_frame_size(Bytes output) {
  constexpr Bytes length_header = "\ncontent-length:";
  constexpr Bytes gap = "\n\n";
  if (output.starts_with('\n')) {
    return 1;
  }
  const size_t head_size = output.find(gap);
  if (head_size == Bytes::npos) {
    return 0;
  }
  size_t body_size = 0;
  if (const size_t at = output.substr(0, head_size).find(length_header); at != Bytes::npos) {
    const Bytes value = output.substr(at + length_header.size());
    body_size = parse_number<size_t>(value.substr(0, value.find('\n'))).value_or(0);
  }
  const size_t end = output.find('\0', head_size + gap.size() + body_size);
  if (end == Bytes::npos) {
    return 0;
  }
  // A line break behind a frame goes with it, and so costs no message of its own.
  return output.substr(end + 1).starts_with('\n') ? end + 2 : end + 1;
}

}  // namespace waybill::stomp
