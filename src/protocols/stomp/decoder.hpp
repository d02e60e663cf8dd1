// Finds a client's frames in its input, in place. It remembers how far it has looked, so a frame
// costs the same however it is split. One thread.
#pragma once

#include "protocols/stomp/frame.hpp"

namespace waybill::stomp {

// The command and the headers.
inline constexpr size_t max_head_size = 64 * kib;
inline constexpr size_t max_header_count = 128;

class Decoder {
 public:
  // What the latest frame's views may point into. Connections can share one.
  using Scratch = std::array<char, max_head_size>;

  Decoder(Scratch& scratch, size_t most_in_body) : max_body_size(most_in_body), scratch_(scratch) {}

  // How much of the input is heart-beats or padding, which may stand between frames.
  static size_t padding(Bytes input) {
    size_t size = 0;
    while (size < input.size() &&
           (input[size] == '\n' || input[size] == '\r' || input[size] == 0)) {
      ++size;
    }
    return size;
  }

  // False if the frame at the start of the input is not whole yet. Until advance(), each call must
  // have the same input, or more. After a failure the frame has the headers that could be read.
  Result<bool> decode(Bytes input, Frame& frame);
  // The next input starts with another frame.
  void advance() {
    awaits_ = Awaits::nothing;
    searched_ = 0;
  }

  Version version = Version::v1_0;  // until one is agreed, since CONNECT has no escapes
  size_t max_body_size;

 private:
  enum class Awaits : uint8_t { nothing, blank_line, counted_body, nul };

  bool is_worth_decoding(Bytes input);
  Result<size_t> decode_head(Bytes input, Frame& frame);
  Result<bool> decode_body(Bytes input, size_t head_size, Frame& frame);

  Scratch& scratch_;
  Awaits awaits_ = Awaits::nothing;
  size_t searched_ = 0;  // what is awaited is not before this offset
  size_t head_size_ = 0;
};

}  // namespace waybill::stomp
