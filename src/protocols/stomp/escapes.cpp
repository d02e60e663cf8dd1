#include "protocols/stomp/escapes.hpp"

#include <algorithm>
#include <utility>

namespace waybill::stomp {
namespace {

struct Escape {
  char meaning;
  char letter;
  Version since;
};

constexpr std::array escapes{
    Escape{':', 'c', Version::v1_1},
    Escape{'\\', '\\', Version::v1_1},
    Escape{'\n', 'n', Version::v1_1},
    Escape{'\r', 'r', Version::v1_2},
};

const Escape* find_escape(char Escape::* side, char wanted, Version version) {
  const auto* found = std::ranges::find(escapes, wanted, side);
  return found != escapes.end() && found->since <= version ? found : nullptr;
}

// CR is legal before 1.2, but many clients take it for the end of a line all the same.
bool ends_line_or_frame(char byte) {
  return byte == '\n' || byte == '\r' || byte == '\0';
}

}  // namespace

Result<char*> put_unescaped(char* to, Bytes text, Version version) {
  if (version == Version::v1_0) {
    return put_bytes(to, text);
  }
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && version == Version::v1_2) {
      return fail(Errc::bad_frame, "a carriage return in a header must be escaped");
    }
    if (text[at] != '\\') {
      *to++ = text[at];
      continue;
    }
    const Escape* escape =
        ++at < text.size() ? find_escape(&Escape::letter, text[at], version) : nullptr;
    if (escape == nullptr) {
      return fail(Errc::bad_frame, "'{}' in a header is no escape of STOMP {}",
                  text.substr(at - 1, 2), version_names[std::to_underlying(version)]);
    }
    *to++ = escape->meaning;
  }
  return to;
}

char* put_escaped(char* to, Bytes text, Version version) {
  const char* end = text.data() + text.size();
  for (const char* at = text.data();; ++at) {
    const char* from = std::exchange(at, skip_plain(at, end));
    to = put_bytes(to, {from, at});
    if (at == end) {
      return to;
    }
    if (const Escape* escape = find_escape(&Escape::meaning, *at, version)) {
      *to++ = '\\';
      *to++ = escape->letter;
    } else {
      *to++ = ends_line_or_frame(*at) ? ' ' : *at;
    }
  }
}

bool can_carry_name(Bytes name, Version version) {
  const auto is_lost = [&](char byte) {
    return (byte == ':' || ends_line_or_frame(byte)) &&
           find_escape(&Escape::meaning, byte, version) == nullptr;
  };
  return !name.empty() && (is_plain(name) || std::ranges::none_of(name, is_lost));
}

}  // namespace waybill::stomp
