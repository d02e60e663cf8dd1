#include "base/text.hpp"

#include <algorithm>
#include <cstdint>
#include <locale>
#include <numeric>
#include <utility>
#include <vector>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>

namespace waybill {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view cut_between_characters(std::string_view text, size_t size) {
  if (text.size() <= size) {
    return text;
  }
  while (size > 0 && (text[size] & 0xc0) == 0x80) {
    --size;
  }
  return text.substr(0, size);
}

size_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](uint8_t byte) { return (byte & 0xc0) != 0x80; });
}

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char letter) {
    return letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r';
  };
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

bool is_printable(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char code) { return code >= ' ' && code < 0x7f; });
}

bool is_same_but_for_case(std::string_view one, std::string_view other) {
  static const std::locale unicode("C.UTF-8");
  const auto wide = [](std::string_view text) {
    return boost::locale::conv::utf_to_utf<wchar_t>(text.begin(), text.end());
  };
  return one.size() == other.size() && boost::iequals(wide(one), wide(other), unicode);
}

std::string escape_controls(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x20 || code == 0x7f) {
      escaped += fmt::format("\\x{:02x}", code);
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  return *std::ranges::min_element(
      candidates, {}, [&](std::string_view candidate) { return edit_distance(word, candidate); });
}

}  // namespace waybill
