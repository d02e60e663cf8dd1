// An input is tried as a trace settings file. A refusal must name a line, and whatever is accepted
// must read the same when it is written out again.
#include "trace/settings.hpp"

#include <fmt/format.h>

#include "base/encodings.hpp"
#include "base/text.hpp"

namespace waybill::trace {
namespace {

// Escapes all that the reader would take for syntax or for a kind of space.
std::string escaped(Bytes text) {
  ensure(is_utf8(text));
  std::string out = "\"";
  for (size_t at = 0; at < text.size();) {
    const auto first = static_cast<uint8_t>(text[at]);
    const size_t size = std::max(1, std::countl_one(first));
    unsigned code = size == 1 ? first : first & (0x7fU >> size);
    for (const uint8_t next : text.substr(at + 1, size - 1)) {
      code = code << 6 | (next & 0x3fU);
    }
    out += size == 4 ? std::string(text.substr(at, size)) : fmt::format("\\u{:04x}", code);
    at += size;
  }
  return out + '"';
}

std::string written(const Settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings.describe()) {
    const auto* one = std::get_if<std::string>(&value);
    const std::string joined =
        one != nullptr ? *one : fmt::to_string(fmt::join(std::get<1>(value), ","));
    text += fmt::format("{}: {}\n", key, escaped(joined));
  }
  return text;
}

void try_settings(Bytes bytes) {
  std::vector<std::string> warnings;
  const auto settings = Settings::parse(bytes, warnings);
  if (settings) {
    const auto again = Settings::parse(written(*settings), warnings);
    ensure(again && *again == *settings);
  } else {
    const Bytes error = settings.error().text;
    const size_t line = parse_number<size_t>(error.substr(0, error.find(':'))).value_or(0);
    ensure(line >= 1 && line <= bytes.size() + 1 && is_utf8(error));
  }
}

}  // namespace
}  // namespace waybill::trace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  waybill::trace::try_settings({reinterpret_cast<const char*>(data), size});
  return 0;
}
