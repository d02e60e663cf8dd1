#include "remote/definitions_file.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <boost/json/parse.hpp>
#include <boost/json/stream_parser.hpp>

#include "base/bytes.hpp"
#include "remote/files.hpp"
#include "remote/text_files.hpp"
#include "remote/yaml.hpp"

namespace waybill::remote {
namespace {

constexpr size_t max_file_size = 64 * mib;
constexpr std::string_view blanks = " \t\n";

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
  // No definitions in YAML start with a slash, but JSON with a comment does.
  return second != std::string_view::npos &&
         (text[first] == '/' || (text[first] == '{' && text[second] == '"'));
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

Result<std::string> read_named_file(const std::string& file) {
  auto input = Input::open(file);
  WAYBILL_TRY(input);
  return read_text(*input, max_file_size);
}

// The key without its ending, if it names a file. Only these do, since an argument, a header or a
// mapped field may well be called "key-file".
std::optional<std::string> key_read_from_file(std::string_view parent, std::string key) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> places{
      {{"xslt", "stylesheet-file"},
       {"validate", "xsd-file"},
       {"validate", "json-schema-file"},
       {"tls", "ca-file"},
       {"tls", "certificate-file"},
       {"tls", "key-file"},
       {"s3", "ca-file"}}};
  std::ranges::replace(key, '_', '-');
  return std::ranges::count(places, std::pair(parent, std::string_view(key))) > 0
             ? std::optional(key.substr(0, key.rfind('-')))
             : std::nullopt;
}

}  // namespace

Result<bool> take_in_files(json::value& value, const std::string& pointer,
                           const std::filesystem::path& folder) {
  bool has_any = false;
  const auto descend = [&](json::value& inner, std::string_view key) -> Result<> {
    const auto taken = take_in_files(inner, fmt::format("{}/{}", pointer, key), folder);
    WAYBILL_TRY(taken);
    has_any = has_any || *taken;
    return {};
  };
  for (size_t index = 0; index < items(value).size(); ++index) {
    WAYBILL_TRY(descend(value.at(index), std::to_string(index)));
  }
  for (size_t index = members(value).size(); index-- > 0;) {
    json::object& object = value.get_object();
    auto& member = object.begin()[index];
    const std::string key(member.key());
    const auto plain = key_read_from_file(pointer.substr(pointer.rfind('/') + 1), key);
    if (!plain) {
      WAYBILL_TRY(descend(member.value(), key));
      continue;
    }
    auto text =
        member.value().is_string() && !object.contains(*plain)
            ? read_named_file(folder / text_of(member.value()))
            : fail(Errc::malformed, "'{}' must be a file's name, in place of '{}'", key, *plain);
    if (!text) {
      text.error().field = fmt::format("{}/{}", pointer, key);
      return std::unexpected(text.error());
    }
    object.stable_erase(key);
    object[*plain] = *text;
    has_any = true;
  }
  return has_any;
}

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
      found = places_.find({place.node, key + "-file"});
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
  auto text = read_text(*input, max_file_size);
  WAYBILL_TRY(text);
  DefinitionsFile read{input->name()};
  text = is_json(file, *text) ? read_json(std::move(*text), read.lines)
                              : read_yaml(std::move(*text), read.lines);
  if (!text) {
    return fail(Errc::malformed, "{}:{}", read.name, text.error().text);
  }
  read.json = std::move(*text);
  if (read.json.contains("file\"")) {
    const std::filesystem::path folder = std::filesystem::path(file).parent_path();
    json::value document = read.parsed();
    const auto has_files = take_in_files(document, "", folder.empty() ? "." : folder);
    if (!has_files) {
      return read.locate(has_files.error());
    }
    read.json = *has_files ? compact_json(document) : read.json;
  }
  return read;
}

boost::json::value DefinitionsFile::parsed() const {
  boost::json::parse_options options;
  options.max_depth = max_nesting + 1;
  options.allow_invalid_utf8 = true;  // from the environment, and for the broker to refuse
  return boost::json::parse(json, {}, options);
}

std::unexpected<Error> DefinitionsFile::locate(const Error& error) const {
  return fail(error.code == Errc::access_refused ? error.code : Errc::malformed, "{}:{}: {}", name,
              lines.find(error.field), error.text);
}

}  // namespace waybill::remote
