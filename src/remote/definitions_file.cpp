#include "remote/definitions_file.hpp"

#include <iconv.h>

#include <algorithm>

#include <boost/json/parse.hpp>
#include <boost/json/stream_parser.hpp>

#include "base/bytes.hpp"
#include "remote/files.hpp"
#include "remote/yaml.hpp"

namespace waybill::remote {
namespace {

constexpr size_t max_file_size = 64 * mib;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view blanks = " \t\n";

size_t line_after(std::string_view text) {
  return 1 + std::ranges::count(text, '\n');
}

// As YAML prescribes: by the mark, or by the zero byte of the first character.
const char* encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.find('\0') == 1) {
    return "UTF-16LE";
  }
  return bytes.starts_with("\xfe\xff") || bytes.starts_with('\0') ? "UTF-16BE" : "UTF-8";
}

// To UTF-8 with no mark, and with LF at the end of each line.
Result<std::string> decode(std::string bytes) {
  std::string converted(bytes.size() * 2, '\0');
  char* from = bytes.data();
  char* to = converted.data();
  size_t unread = bytes.size();
  size_t room = converted.size();
  iconv_t converter = iconv_open("UTF-8", encoding_of(bytes));
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return fail(Errc::malformed, "1: this system cannot read {}", encoding_of(bytes));
  }
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  converted.resize(converted.size() - room);

  std::string text;
  const size_t start = converted.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  for (size_t i = start; i < converted.size(); ++i) {
    const char letter = converted[i] == '\r' ? '\n' : converted[i];
    if (static_cast<unsigned char>(letter) < ' ' && !blanks.contains(letter)) {
      return fail(Errc::malformed, "{}: there is a control character here", line_after(text));
    }
    if (converted[i] != '\r' || converted[i + 1] != '\n') {
      text += letter;
    }
  }
  if (unread != 0) {
    return fail(Errc::malformed, "{}: this is not {}; save the file as UTF-8", line_after(text),
                encoding_of(bytes));
  }
  return text;
}

bool has_ending(std::string_view file, std::string_view ending) {
  return file.size() >= ending.size() &&
         std::ranges::equal(file.substr(file.size() - ending.size()), ending, {},
                            [](unsigned char letter) { return std::tolower(letter); });
}

bool is_json(std::string_view file, std::string_view text) {
  if (has_json_name(file) || has_ending(file, ".yaml") || has_ending(file, ".yml")) {
    return has_json_name(file);
  }
  const size_t first = text.find_first_not_of(blanks);
  const size_t second = text.find_first_not_of(blanks, first + 1);
  return second != std::string_view::npos && text[first] == '{' && text[second] == '"';
}

// Finds the lines and the repeated keys of JSON that is known to be valid. Boost.JSON tells
// neither.
class JsonOutline {
 public:
  JsonOutline(std::string_view text, Lines& lines) : text_(text), lines_(lines) {}

  Result<> walk(Lines::Node node) {
    const char first = next();
    if (first == '"') {
      take_string();
      return {};
    }
    if (first != '{' && first != '[') {
      at_ = text_.find_first_of(",]} \t\n", at_);
      return {};
    }
    ++at_;
    for (size_t index = 0; next() != '}' && next() != ']'; ++index) {
      const std::string key = first == '{' ? take_key() : std::to_string(index);
      const auto child = lines_.add(node, key, line_);
      if (!child) {
        return fail(Errc::malformed, "{}: the key '{}' is given twice", line_, key);
      }
      WAYBILL_TRY(walk(*child));
    }
    ++at_;
    return {};
  }

 private:
  // Passes blanks and separators.
  char next() {
    for (; std::string_view(" \t\n,:").contains(text_[at_]); ++at_) {
      line_ += text_[at_] == '\n' ? 1 : 0;
    }
    return text_[at_];
  }

  std::string_view take_string() {
    const size_t start = at_++;
    while (text_[at_] != '"') {
      at_ += text_[at_] == '\\' ? 2 : 1;
    }
    return text_.substr(start, ++at_ - start);
  }

  std::string take_key() {
    const std::string_view quoted = take_string();
    return quoted.contains('\\') ? text_of(json::parse(quoted))
                                 : std::string(quoted.substr(1, quoted.size() - 2));
  }

  std::string_view text_;
  Lines& lines_;
  size_t at_ = 0;
  size_t line_ = 1;
};

// The text goes to the broker as it is, so that no number changes on the way.
Result<std::string> read_json(std::string text, Lines& lines) {
  json::parse_options options;
  options.max_depth = max_nesting;
  json::stream_parser parser({}, options);
  json::error_code error;
  const size_t end = parser.write(text, error);
  if (!error) {
    parser.finish(error);
  }
  if (error) {
    const std::string_view read = std::string_view(text).substr(0, std::min(end, text.size() - 1));
    const bool is_habit =
        error == json::error::syntax && std::string_view("/}]").contains(text[end]);
    return fail(Errc::malformed, "{}: this is not valid JSON: {}{}", line_after(read),
                error.message(),
                is_habit ? "; JSON allows no comment, and no comma after the last item" : "");
  }
  if (!parser.release().is_object()) {
    return fail(Errc::malformed, R"(1: the file must be an object, such as {{"queues": []}})");
  }
  WAYBILL_TRY(JsonOutline(text, lines).walk(Lines::root));
  return text;
}

}  // namespace

std::optional<Lines::Node> Lines::add(Node parent, std::string key, size_t line) {
  const Node node = places_.size() + 1;
  const bool added = places_.try_emplace({parent, std::move(key)}, Place{node, line}).second;
  return added ? std::optional(node) : std::nullopt;
}

size_t Lines::find(std::string_view pointer) const {
  Place place{root, 1};
  for (size_t at = 0; at < pointer.size();) {
    std::string key;
    for (++at; at < pointer.size() && pointer[at] != '/'; ++at) {
      if (pointer[at] == '~' && at + 1 < pointer.size()) {
        key += pointer[++at] == '1' ? '/' : '~';
      } else {
        key += pointer[at];
      }
    }
    auto found = places_.find({place.node, key});
    if (found == places_.end()) {
      std::ranges::replace(key, '_', '-');  // the broker takes either in the name of a kind
      found = places_.find({place.node, key});
    }
    if (found == places_.end()) {
      break;
    }
    place = found->second;
  }
  return place.line;
}

bool has_json_name(std::string_view file) {
  return has_ending(file, ".json");
}

Result<DefinitionsFile> read_definitions(const std::string& file) {
  auto input = Input::open(file);
  WAYBILL_TRY(input);
  auto bytes = input->read_all(max_file_size);
  WAYBILL_TRY(bytes);
  DefinitionsFile read{input->name()};
  Result<std::string> text = decode(std::move(*bytes));
  if (text) {
    text = is_json(file, *text) ? read_json(std::move(*text), read.lines)
                                : read_yaml(std::move(*text), read.lines);
  }
  if (!text) {
    return fail(Errc::malformed, "{}:{}", read.name, text.error().text);
  }
  read.json = std::move(*text);
  return read;
}

}  // namespace waybill::remote
