// Writes the broker's frames straight into a buffer. Any thread.
#pragma once

#include <charconv>

#include "base/buffer.hpp"
#include "protocols/stomp/escapes.hpp"

namespace waybill::stomp {

// A frame is its command, any headers, and then finish().
class FrameWriter {
 public:
  FrameWriter(Buffer& out, Version version) : out_(out), version_(version) {}

  Version version() const { return version_; }

  FrameWriter& command(Bytes name) { return encoded(name).encoded("\n"); }

  // The version must be able to carry the name. STOMP 1.0 has no empty values, so those are left
  // out.
  FrameWriter& header(Bytes name, Bytes value) {
    if (!value.empty() || version_ != Version::v1_0) {
      char* to = out_.reserve(2 * (name.size() + value.size() + 1));
      to = put(put_escaped(to, name, version_), ':');
      out_.commit(put(put_escaped(to, value, version_), '\n'));
    }
    return *this;
  }

  // `start` is the line up to the number, as it goes on the wire.
  FrameWriter& numbered(Bytes start, uint64_t number) {
    constexpr size_t most_digits = 20;
    char* to = put_bytes(out_.reserve(start.size() + most_digits + 1), start);
    out_.commit(put(std::to_chars(to, to + most_digits, number).ptr, '\n'));
    return *this;
  }

  FrameWriter& encoded(Bytes lines) {
    out_.append(lines);
    return *this;
  }

  void finish(Bytes body = {}) {
    char* to = put(out_.reserve(body.size() + 2), '\n');
    out_.commit(put(put_bytes(to, body), '\0'));
  }

 private:
  Buffer& out_;
  const Version version_;
};

}  // namespace waybill::stomp
