#include "base/encodings.hpp"

#include <array>

#include <boost/locale/utf.hpp>
#include <sodium.h>

namespace waybill {
namespace {

constexpr int variant = sodium_base64_VARIANT_ORIGINAL;

// libsodium takes the same time whatever the bytes, which suits a secret and is slow for a body. So
// a long text goes by tables, and leaves it only the end, or all from the first odd character on.
constexpr size_t longest_secret = 256;
constexpr Bytes base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr uint32_t not_base64 = 64;

constexpr auto base64_values = [] {
  std::array<uint32_t, 256> values{};
  values.fill(not_base64);
  for (uint32_t value = 0; value < base64_digits.size(); ++value) {
    values[static_cast<uint8_t>(base64_digits[value])] = value;
  }
  return values;
}();

size_t valid_prefix(Bytes bytes) {
  namespace utf = boost::locale::utf;
  for (const char* at = bytes.begin(); at != bytes.end();) {
    if (bytes.end() - at >= 8 && (load<uint64_t>(at) & 0x8080'8080'8080'8080) == 0) {
      at += 8;  // all ASCII
      continue;
    }
    const char* start = at;
    const utf::code_point letter = utf::utf_traits<char>::decode(at, bytes.end());
    if (letter == utf::illegal || letter == utf::incomplete) {
      return start - bytes.begin();
    }
  }
  return bytes.size();
}

}  // namespace

std::string to_base64(Bytes bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), variant), '\0');
  char* out = text.data();
  for (const bool is_long = bytes.size() > longest_secret; is_long && bytes.size() >= 3;
       bytes.remove_prefix(3)) {
    const auto at = [&](size_t place) -> uint32_t { return static_cast<uint8_t>(bytes[place]); };
    const uint32_t group = at(0) << 16 | at(1) << 8 | at(2);
    *out++ = base64_digits[group >> 18];
    *out++ = base64_digits[group >> 12 & 63];
    *out++ = base64_digits[group >> 6 & 63];
    *out++ = base64_digits[group & 63];
  }
  sodium_bin2base64(out, sodium_base64_encoded_len(bytes.size(), variant),
                    reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), variant);
  text.pop_back();
  return text;
}

std::optional<std::string> from_base64(Bytes text) {
  std::string bytes(text.size(), '\0');
  char* out = bytes.data();
  for (const bool is_long = text.size() > longest_secret; is_long && text.size() >= 4;
       text.remove_prefix(4)) {
    const auto at = [&](size_t place) { return base64_values[static_cast<uint8_t>(text[place])]; };
    if ((at(0) | at(1) | at(2) | at(3)) >= not_base64) {
      break;
    }
    const uint32_t group = at(0) << 18 | at(1) << 12 | at(2) << 6 | at(3);
    *out++ = static_cast<char>(group >> 16);
    *out++ = static_cast<char>(group >> 8);
    *out++ = static_cast<char>(group);
  }
  size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(out), text.size(),
                        text.empty() ? "" : text.data(), text.size(), "\r\n", &size, nullptr,
                        variant) != 0) {
    return std::nullopt;
  }
  bytes.resize(static_cast<size_t>(out - bytes.data()) + size);
  return bytes;
}

bool is_utf8(Bytes bytes) {
  return valid_prefix(bytes) == bytes.size();
}

std::string to_valid_utf8(std::string bytes) {
  if (is_utf8(bytes)) {
    return bytes;
  }
  std::string text;
  for (Bytes rest = bytes; !rest.empty();) {
    const size_t valid = valid_prefix(rest);
    text.append(rest.substr(0, valid)).append(valid < rest.size() ? "\uFFFD" : "");
    rest.remove_prefix(std::min(valid + 1, rest.size()));
  }
  return text;
}

}  // namespace waybill
