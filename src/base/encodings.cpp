#include "base/encodings.hpp"

#include <boost/locale/utf.hpp>
#include <sodium.h>

namespace waybill {
namespace {

constexpr int variant = sodium_base64_VARIANT_ORIGINAL;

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
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(bytes.data()),
                    bytes.size(), variant);
  text.pop_back();
  return text;
}

std::optional<std::string> from_base64(Bytes text) {
  std::string bytes(text.size(), '\0');
  size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(),
                        text.empty() ? "" : text.data(), text.size(), "\r\n", &size, nullptr,
                        variant) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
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
