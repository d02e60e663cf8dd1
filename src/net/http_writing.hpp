// Writing an HTTP request or answer. For this folder only. Any thread.
#pragma once

#include <algorithm>
#include <charconv>

#include "base/buffer.hpp"

namespace waybill::net {

// More of a body is given to a stream only while it has less than this to send.
inline constexpr size_t send_window = 256 * kib;

// A control character becomes a space, so that nothing can start a line of its own.
inline void write_header(Buffer& out, Bytes name, Bytes value) {
  const auto in_one_line = [](char letter) {
    return static_cast<unsigned char>(letter) < ' ' || letter == 0x7f ? ' ' : letter;
  };
  char* to = out.reserve(name.size() + value.size() + 4);
  to = put_bytes(std::ranges::transform(name, to, in_one_line).out, ": ");
  out.commit(put_bytes(std::ranges::transform(value, to, in_one_line).out, "\r\n"));
}

inline void write_number(Buffer& out, uint64_t number) {
  constexpr size_t most_digits = 20;
  char* to = out.reserve(most_digits);
  out.commit(std::to_chars(to, to + most_digits, number).ptr);
}

inline void write_content_length(Buffer& out, uint64_t size) {
  out.append("Content-Length: ");
  write_number(out, size);
  out.append("\r\n");
}

}  // namespace waybill::net
