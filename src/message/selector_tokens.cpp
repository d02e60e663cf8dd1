#include "message/selector_tokens.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace waybill {
namespace {

using TokenKind = SelectorToken::Kind;

constexpr auto keywords = std::to_array<Bytes>(
    {"AND", "BETWEEN", "ESCAPE", "FALSE", "IN", "IS", "LIKE", "NOT", "NULL", "OR", "TRUE"});
constexpr auto symbols =
    std::to_array<Bytes>({"<>", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "(", ")", ","});

bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

char to_capital(char byte) {
  return byte >= 'a' && byte <= 'z' ? static_cast<char>(byte - 'a' + 'A') : byte;
}

bool is_in_name(char byte) {
  return (to_capital(byte) >= 'A' && to_capital(byte) <= 'Z') || is_digit(byte) || byte == '_' ||
         byte == '$' || static_cast<uint8_t>(byte) >= 0x80;
}

// A quote inside is doubled. Returns its size with the quotes, or zero if it never ends.
size_t read_quoted(Bytes rest, std::string& text) {
  for (size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == rest[0]) {
      ++at;
      if (!rest.substr(at).starts_with(rest[0])) {
        return at;
      }
    }
    text += rest[at];
  }
  return 0;
}

size_t size_of_number(Bytes rest, bool is_hexadecimal) {
  size_t size = 1;
  while (size < rest.size() && (is_in_name(rest[size]) || rest[size] == '.' ||
                                (!is_hexadecimal && to_capital(rest[size - 1]) == 'E' &&
                                 (rest[size] == '+' || rest[size] == '-')))) {
    ++size;
  }
  return size;
}

// Java's literals. NULL if it is none. The lowest long is given for its own magnitude.
Selector::Program::Value read_number(Bytes word, bool is_hexadecimal, bool follows_minus) {
  const char suffix = to_capital(word.back());
  if (!is_hexadecimal && word.find_first_of(".eEfFdD") != Bytes::npos) {
    const Bytes digits = word.substr(0, word.size() - (suffix == 'F' || suffix == 'D' ? 1 : 0));
    const auto real = suffix == 'F' ? std::optional<double>(parse_number<float>(digits))
                                    : parse_number<double>(digits);
    return real ? Selector::Program::Value(*real) : std::monostate();
  }
  word.remove_suffix(suffix == 'L' ? 1 : 0);
  const int base = word.starts_with('0') ? 8 : 10;
  word.remove_prefix(is_hexadecimal ? 2 : 0);
  uint64_t whole = 0;
  const char* end = word.data() + word.size();
  const auto parsed = std::from_chars(word.data(), end, whole, is_hexadecimal ? 16 : base);
  const uint64_t most = base == 10 ? uint64_t{INT64_MAX} + (follows_minus ? 1 : 0) : UINT64_MAX;
  if (parsed.ec != std::errc{} || parsed.ptr != end || whole > most) {
    return {};
  }
  return static_cast<int64_t>(whole);
}

// Returns what is wrong, if anything.
Bytes read_token(Bytes rest, bool follows_minus, SelectorToken& token) {
  if (rest[0] == '\'' || rest[0] == '"') {
    token.kind = rest[0] == '"' ? TokenKind::name : TokenKind::text;
    token.spelled = rest.substr(0, read_quoted(rest, token.text));
    return token.spelled.empty() ? "this quote is never closed" : "";
  }
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    const bool is_hexadecimal = rest.starts_with("0x") || rest.starts_with("0X");
    token.kind = TokenKind::number;
    token.spelled = rest.substr(0, size_of_number(rest, is_hexadecimal));
    token.number = read_number(token.spelled, is_hexadecimal, follows_minus);
    return token.number.index() == 0 ? "this is no number, or is out of range" : "";
  }
  if (is_in_name(rest[0])) {
    token.spelled = Bytes(rest.begin(), std::ranges::find_if_not(rest, is_in_name));
    std::ranges::transform(token.spelled, std::back_inserter(token.text), to_capital);
    token.kind = std::ranges::count(keywords, token.text) > 0 ? TokenKind::symbol : TokenKind::name;
    if (token.kind == TokenKind::name) {
      token.text = token.spelled;
    }
    return {};
  }
  const auto* symbol =
      std::ranges::find_if(symbols, [&](Bytes each) { return rest.starts_with(each); });
  if (symbol == symbols.end()) {
    return rest.starts_with("!=") ? "write <> for !=" : "this character has no meaning here";
  }
  token.kind = TokenKind::symbol;
  token.text = token.spelled = *symbol;
  return {};
}

}  // namespace

std::unexpected<Error> selector_mistake(Bytes selector, size_t offset, Bytes what) {
  const size_t before = count_characters(selector.substr(0, offset));
  if (offset >= selector.size()) {
    return fail(Errc::malformed, "invalid selector at position {}, its end: {}", before + 1, what);
  }
  return fail(Errc::malformed, "invalid selector at position {}, near \"{}\": {}", before + 1,
              escape_controls(cut_between_characters(selector.substr(offset), 20)), what);
}

Result<std::vector<SelectorToken>> tokenize_selector(Bytes selector) {
  constexpr Bytes blanks = " \t\f\r\n";
  std::vector<SelectorToken> tokens;
  for (size_t at = selector.find_first_not_of(blanks); at != Bytes::npos;
       at = selector.find_first_not_of(blanks, at + tokens.back().spelled.size())) {
    const bool follows_minus = !tokens.empty() && tokens.back().is("-");
    const Bytes fault = read_token(selector.substr(at), follows_minus,
                                   tokens.emplace_back(SelectorToken{.offset = at}));
    if (!fault.empty()) {
      return selector_mistake(selector, at, fault);
    }
  }
  tokens.push_back({.offset = selector.size()});
  return tokens;
}

}  // namespace waybill
