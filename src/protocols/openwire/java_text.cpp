#include "protocols/openwire/java_text.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace waybill::openwire {
namespace {

uint32_t byte_at(Bytes text, size_t index) {
  return static_cast<uint8_t>(text[index]);
}

char* put_three(char* to, uint32_t unit) {
  *to++ = static_cast<char>(0xe0 | unit >> 12);
  *to++ = static_cast<char>(0x80 | (unit >> 6 & 0x3f));
  *to++ = static_cast<char>(0x80 | (unit & 0x3f));
  return to;
}

bool starts_with_pair(Bytes java) {
  return java.size() >= 6 && byte_at(java, 0) == 0xed && (byte_at(java, 1) & 0xf0) == 0xa0 &&
         byte_at(java, 3) == 0xed && (byte_at(java, 4) & 0xf0) == 0xb0;
}

// Of the sequence that the text starts with, or zero if that is malformed.
size_t sequence_size(Bytes utf8) {
  const auto size = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(utf8.front())));
  if (size < 2 || size > 4 || size > utf8.size()) {
    return 0;
  }
  const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
  return std::ranges::all_of(utf8.substr(1, size - 1), continues) ? size : 0;
}

char* put_as_pair(char* to, Bytes four) {
  const uint32_t code = (byte_at(four, 0) & 7) << 18 | (byte_at(four, 1) & 0x3f) << 12 |
                        (byte_at(four, 2) & 0x3f) << 6 | (byte_at(four, 3) & 0x3f);
  if (code < 0x10000 || code > 0x10ffff) {
    return put_three(to, 0xfffd);
  }
  return put_three(put_three(to, 0xd800 + ((code - 0x10000) >> 10)), 0xdc00 + (code & 0x3ff));
}

template <typename Length>
void append_counted(Buffer& out, Bytes utf8) {
  const size_t start = out.size();
  out.append_value(Length{});
  append_as_java(out, utf8);
  put_big(out.data() + start, static_cast<Length>(out.size() - start - sizeof(Length)));
}

}  // namespace

bool is_plain_ascii(Bytes text) {
  constexpr uint64_t ones = 0x0101'0101'0101'0101;
  uint64_t seen = 0;  // taking one from a NUL sets its high bit
  for (; text.size() >= 8; text.remove_prefix(8)) {
    const auto word = load<uint64_t>(text.data());
    seen |= word | (word - ones);
  }
  for (const char byte : text) {
    seen |= static_cast<uint8_t>(byte | (byte - 1));
  }
  return (seen & ones << 7) == 0;
}

bool differs_from_utf8(Bytes java) {
  return java.contains('\xc0') || java.contains('\xed');
}

char* put_from_java(char* to, Bytes java) {
  while (!java.empty()) {
    size_t size = 1;
    if (java.starts_with("\xc0\x80")) {
      *to++ = 0;
      size = 2;
    } else if (starts_with_pair(java)) {
      const uint32_t code =
          0x10000 + ((byte_at(java, 1) & 0xf) << 16 | (byte_at(java, 2) & 0x3f) << 10 |
                     (byte_at(java, 4) & 0xf) << 6 | (byte_at(java, 5) & 0x3f));
      *to++ = static_cast<char>(0xf0 | code >> 18);
      for (const int shift : {12, 6, 0}) {
        *to++ = static_cast<char>(0x80 | (code >> shift & 0x3f));
      }
      size = 6;
    } else {
      *to++ = java.front();
    }
    java.remove_prefix(size);
  }
  return to;
}

void append_as_java(Buffer& out, Bytes utf8) {
  if (is_plain_ascii(utf8)) [[likely]] {
    return out.append(utf8);
  }
  char* to = out.reserve(3 * utf8.size());
  while (!utf8.empty()) {
    size_t size = 1;
    if (utf8.front() == 0) {
      to = put_bytes(to, "\xc0\x80");
    } else if (byte_at(utf8, 0) < 0x80) {
      *to++ = utf8.front();
    } else if (size = sequence_size(utf8); size == 0) {
      to = put_three(to, 0xfffd);
      size = 1;
    } else {
      to = size == 4 ? put_as_pair(to, utf8) : std::copy_n(utf8.data(), size, to);
    }
    utf8.remove_prefix(size);
  }
  out.commit(to);
}

void append_short_text(Buffer& out, Bytes utf8) {
  append_counted<uint16_t>(
      out, utf8.size() > max_short_text ? cut_between_characters(utf8, max_short_text) : utf8);
}

void append_long_text(Buffer& out, Bytes utf8) {
  append_counted<uint32_t>(out, utf8);
}

}  // namespace waybill::openwire
