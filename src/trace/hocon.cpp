#include "trace/hocon.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/json/parse.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "base/encodings.hpp"
#include "base/text.hpp"

namespace waybill::trace {
namespace {

// To 8-bit text with one kind of line end and one kind of space.
std::string normalise(Bytes bytes) {
  std::string text(bytes);
  if (const bool little = bytes.starts_with("\xff\xfe"); little || bytes.starts_with("\xfe\xff")) {
    std::u16string units;
    for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
      units += little ? load<char16_t>(&bytes[at]) : load_big<char16_t>(&bytes[at]);
    }
    text = boost::locale::conv::utf_to_utf<char>(units);
  }
  for (const Bytes line_end : {"\r\n", "\r"}) {
    boost::replace_all(text, line_end, "\n");
  }
  for (const Bytes space : {"\t", "\u00a0", "\u2007", "\u202f"}) {
    boost::replace_all(text, space, " ");
  }
  for (const Bytes invisible : {"\ufeff", "\u200b"}) {
    boost::replace_all(text, invisible, "");
  }
  return text;
}

class Reader {
 public:
  Reader(Bytes text, Bytes wrapper) : rest_(text), wrapper_(wrapper) {}

  Result<std::vector<HoconField>> read() {
    skip_lines();
    WAYBILL_TRY(rest_.starts_with('{') ? read_object(false) : read_fields(false));
    skip_lines();
    if (!rest_.empty()) {
      return unexpected("the end of the file");
    }
    return std::move(fields_);
  }

 private:
  bool take(char letter) {
    const bool is_next = rest_.starts_with(letter);
    rest_.remove_prefix(is_next ? 1 : 0);
    return is_next;
  }
  bool next_is_one_of(Bytes letters) const { return !rest_.empty() && letters.contains(rest_[0]); }
  Bytes rest_of_line() const { return rest_.substr(0, rest_.find('\n')); }

  // Spaces and a comment, up to the end of the line.
  void skip_spaces() {
    while (take(' ')) {
    }
    if (rest_.starts_with('#') || rest_.starts_with("//")) {
      rest_.remove_prefix(rest_of_line().size());
    }
  }

  void skip_lines() {
    for (skip_spaces(); take('\n'); skip_spaces()) {
      ++line_;
    }
  }

  std::unexpected<Error> mistake(Bytes what) const {
    return fail(Errc::malformed, "{}: {}", line_, what);
  }

  std::unexpected<Error> unexpected(Bytes wanted) const {
    const std::string found = to_valid_utf8(std::string(rest_.substr(0, 256)));
    const Bytes shown = cut_between_characters(found, std::min<size_t>(found.find('\n'), 40));
    return mistake(shown.empty() ? fmt::format("expected {}, but the line ends", wanted)
                                 : fmt::format("expected {}, but found '{}'", wanted, shown));
  }

  Result<> read_object(bool is_wrapper) {
    const size_t opened = line_;
    take('{');
    WAYBILL_TRY(read_fields(is_wrapper));
    if (!take('}')) {
      return fail(Errc::malformed, "{}: the '{{' on this line is never closed", opened);
    }
    return {};
  }

  Result<> read_fields(bool in_wrapper) {
    for (skip_lines(); !rest_.empty() && !rest_.starts_with('}'); skip_lines()) {
      WAYBILL_TRY(read_field(in_wrapper));
      skip_spaces();
      if (!rest_.empty() && !next_is_one_of(",\n}")) {
        return unexpected("a comma or a new line");
      }
      skip_lines();
      take(',');
    }
    return {};
  }

  Result<> read_field(bool in_wrapper) {
    HoconField field{.line = line_};
    auto key = read_text("a key");
    WAYBILL_TRY(key);
    skip_spaces();
    const bool has_separator = take(':') || take('=');
    Reader ahead = look_ahead();
    if (ahead.rest_.starts_with('{')) {
      if (in_wrapper || !boost::iequals(*key, wrapper_)) {
        return mistake(fmt::format("'{}' is an object, and the only one allowed is an outer '{}'",
                                   *key, wrapper_));
      }
      skip_lines();
      return read_object(true);
    }
    if (!has_separator) {
      return unexpected(fmt::format("':' or '=' after '{}'", *key));
    }
    if (ahead.rest_.empty() || ahead.next_is_one_of(",}") ||
        (ahead.line_ != line_ && ahead.is_at_field())) {
      return mistake(fmt::format(R"({} has no value; write "" for an empty one)", *key));
    }
    skip_lines();
    WAYBILL_TRY(take('[') ? read_list(field) : read_values(field));
    const std::string prefix = fmt::format("{}.", wrapper_);
    field.key = key->substr(boost::istarts_with(*key, prefix) ? prefix.size() : 0);
    fields_.push_back(std::move(field));
    return {};
  }

  // A reader of whatever comes next, on this line or a later one.
  Reader look_ahead() const {
    Reader ahead(rest_, wrapper_);
    ahead.line_ = line_;
    ahead.skip_lines();
    return ahead;
  }

  bool is_at_field() const {
    Reader ahead = look_ahead();
    const bool has_key = ahead.read_text("a key").has_value();
    ahead.skip_spaces();
    return has_key && ahead.next_is_one_of(":={");
  }

  // With its quotes left out, a list still reads `a, b`. So a comma ends the field only if another
  // field or the end of the line follows it.
  Result<> read_values(HoconField& field) {
    while (true) {
      WAYBILL_TRY(read_value(field));
      Reader ahead = look_ahead();
      const bool has_comma = ahead.take(',');
      ahead.skip_spaces();
      if (!has_comma || ahead.line_ != line_ || ahead.rest_.empty() ||
          ahead.next_is_one_of("\n}") || ahead.is_at_field()) {
        return {};
      }
      rest_ = ahead.rest_;
    }
  }

  Result<> read_list(HoconField& field) {
    for (skip_lines(); !take(']'); skip_lines()) {
      if (rest_.empty() || rest_.starts_with('}') || is_at_field()) {
        return fail(Errc::malformed, "{}: the '[' of this list is never closed", field.line);
      }
      WAYBILL_TRY(read_value(field));
      skip_lines();
      take(',');
    }
    return {};
  }

  Result<> read_value(HoconField& field) {
    const bool is_quoted = rest_.starts_with('"');
    auto value = read_text("a value");
    WAYBILL_TRY(value);
    if (is_quoted || *value != "null") {
      field.values.push_back(std::move(*value));
    }
    return {};
  }

  Result<std::string> read_text(Bytes wanted) {
    for (const Bytes quote : {"'", "`", "\u2018", "\u201c", "\u201d", "\u201e", "\u00ab"}) {
      if (rest_.starts_with(quote)) {
        return mistake(
            fmt::format(R"({} is no quote here; use straight double quotes ("))", quote));
      }
    }
    const bool is_quoted = rest_.starts_with('"');
    const auto size = is_quoted ? quoted_size() : unquoted_size();
    WAYBILL_TRY(size);
    if (*size == 0) {
      return unexpected(wanted);
    }
    const Bytes raw = rest_.substr(0, *size);
    if (!is_utf8(raw) || std::ranges::any_of(raw, [](uint8_t byte) { return byte < ' '; })) {
      return mistake("this is not UTF-8 text; save the file as UTF-8");
    }
    rest_.remove_prefix(raw.size());
    if (!is_quoted) {
      return std::string(raw.substr(0, raw.find_last_not_of(' ') + 1));
    }
    boost::system::error_code error;
    const auto parsed = boost::json::parse(raw, error);  // HOCON's strings are JSON's
    if (error) {
      return mistake(R"(a backslash here starts no escape; write \\ for a backslash)");
    }
    return std::string(parsed.as_string());
  }

  Result<size_t> quoted_size() const {
    for (size_t at = 1; at < rest_.size() && rest_[at] != '\n'; at += rest_[at] == '\\' ? 2 : 1) {
      if (rest_[at] == '"') {
        return at + 1;
      }
    }
    return mistake("a quote on this line is never closed");
  }

  // HOCON would take `orders.#` for `orders.` and a comment, which nobody means.
  Result<size_t> unquoted_size() const {
    size_t size = 0;
    for (; size < rest_.size() && !Bytes("\n\"{}[]:=,").contains(rest_[size]); ++size) {
      const Bytes ahead = rest_.substr(size);
      if (ahead.starts_with("${")) {
        return mistake("substitutions such as ${...} are not supported");
      }
      if (ahead.starts_with("//") || (ahead[0] == '#' && !rest_.substr(0, size).ends_with('.'))) {
        break;
      }
    }
    return size;
  }

  Bytes rest_;
  Bytes wrapper_;
  size_t line_ = 1;
  std::vector<HoconField> fields_;
};

}  // namespace

Result<std::vector<HoconField>> read_hocon(Bytes bytes, Bytes wrapper) {
  const std::string text = normalise(bytes);
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    return fail(Errc::malformed, "{}: there is a zero byte here; save the file as UTF-8",
                1 + std::ranges::count(Bytes(text).substr(0, zero), '\n'));
  }
  return Reader(text, wrapper).read();
}

}  // namespace waybill::trace
