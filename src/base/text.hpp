// Operations on text that users supply. Any thread.
#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace waybill {

// The longest prefix of at most `size` bytes that does not end inside a UTF-8 character.
std::string_view cut_between_characters(std::string_view text, size_t size);

// Of UTF-8.
size_t count_characters(std::string_view text);

inline constexpr std::string_view white_space = " \t\r\n";
std::string_view trimmed(std::string_view text);

// In ASCII.
bool is_printable(std::string_view text);

// In any alphabet whose capitals take as many bytes of UTF-8 as its small letters.
bool is_same_but_for_case(std::string_view one, std::string_view other);

// Writes control characters as \xNN, so that a name cannot forge a log line or drive a terminal.
std::string escape_controls(std::string_view text);

// The candidate that takes the fewest edits to reach from `word`. There must be one.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

// Nothing unless the whole text is a decimal number that fits.
template <typename T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

}  // namespace waybill
