#include "cli/toml_file.hpp"

#include <fstream>
#include <set>
#include <sstream>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/quantities.hpp"
#include "base/text.hpp"

namespace waybill::cli {

struct TomlValue::Node {
  const toml::node& value;
};

namespace {

std::string with_underscores(std::string_view key) {
  return boost::replace_all_copy(std::string(key), "-", "_");
}

const toml::node* child_of(const toml::node& parent, const std::string& step) {
  if (const toml::array* array = parent.as_array()) {
    return array->get(parse_number<size_t>(step).value_or(SIZE_MAX));
  }
  if (const toml::table* table = parent.as_table()) {
    for (const auto& [key, value] : *table) {
      if (with_underscores(key.str()) == with_underscores(step)) {
        return &value;
      }
    }
  }
  return nullptr;
}

// By as much of the error's pointer as is in the file. `node` is at `path`, and on `line`.
std::unexpected<Error> locate(const Error& error, const toml::node* node, std::string path,
                              size_t line) {
  std::vector<std::string> steps;
  boost::split(steps, error.field, [](char letter) { return letter == '/'; });
  for (size_t at = 1; at < steps.size() && (node = child_of(*node, steps[at])) != nullptr; ++at) {
    line = node->source().begin.line;
    path += path.empty() ? steps[at] : "." + steps[at];
  }
  return fail(Errc::malformed, "{}: {}{}", line,
              path.empty() ? "" : fmt::format("bad value for {}: ", path), error.text);
}

}  // namespace

bool TomlValue::is_false() const {
  const auto* flag = node_.value.as_boolean();
  return flag != nullptr && !flag->get();
}

Result<bool> TomlValue::flag() const {
  if (const auto* flag = node_.value.as_boolean()) {
    return flag->get();
  }
  return fail(Errc::malformed, "it must be true or false, without quotes");
}

Result<std::string> TomlValue::text() const {
  if (const auto* text = node_.value.as_string()) {
    return text->get();
  }
  return fail(Errc::malformed, "it must be a text in quotes");
}

Result<std::vector<std::string>> TomlValue::texts() const {
  const auto* array = node_.value.as_array();
  if (array == nullptr || (!array->empty() && !array->is_homogeneous<std::string>())) {
    return fail(Errc::malformed, R"(it must be a list of texts, such as ["a", "b"])");
  }
  std::vector<std::string> texts;
  for (const toml::node& item : *array) {
    texts.push_back(item.as_string()->get());
  }
  return texts;
}

Result<int64_t> TomlValue::integer(int64_t least, int64_t most) const {
  const auto* number = node_.value.as_integer();
  if (number == nullptr || number->get() < least || number->get() > most) {
    return fail(Errc::malformed, "it must be a whole number from {} to {}, without quotes", least,
                most);
  }
  return number->get();
}

Result<uint64_t> TomlValue::size(uint64_t least, uint64_t most) const {
  const auto* number = node_.value.as_integer();
  auto size = parse_size(number != nullptr ? fmt::to_string(number->get()) : text().value_or(""));
  if (size && (*size < least || *size > most)) {
    return fail(Errc::malformed, "it must be from {} to {}", format_size(least), format_size(most));
  }
  return size;
}

Result<Duration> TomlValue::duration(Duration least, Duration most) const {
  if (!node_.value.is_string()) {
    return fail(Errc::malformed, R"(it must be a time with its unit, in quotes, such as "30s")");
  }
  auto duration = parse_duration(text().value_or(""));
  if (duration && (*duration < least || *duration > most)) {
    return fail(Errc::malformed, "it must be from {}ms to {}s", least.count(), most / 1s);
  }
  return duration;
}

boost::json::value TomlValue::json() const {
  return node_.value.visit([]<typename T>(const T& node) -> boost::json::value {
    if constexpr (toml::is_table<T>) {
      boost::json::object object;
      for (const auto& [key, value] : node) {
        object[key.str()] = TomlValue({value}).json();
      }
      return object;
    } else if constexpr (toml::is_array<T>) {
      boost::json::array array;
      for (const toml::node& item : node) {
        array.push_back(TomlValue({item}).json());
      }
      return array;
    } else if constexpr (toml::is_number<T> || toml::is_boolean<T>) {
      return node.get();
    } else {
      std::ostringstream text;
      text << node.get();
      return boost::json::string(text.view());
    }
  });
}

Result<size_t> TomlValue::index_among(const std::vector<std::string_view>& names) const {
  const auto found = std::ranges::find(names, boost::to_lower_copy(text().value_or("")));
  if (found == names.end()) {
    return fail(Errc::malformed, R"(it must be one of "{}")", fmt::join(names, R"(", ")"));
  }
  return found - names.begin();
}

Result<> TomlFile::read(const std::filesystem::path& file,
                        const std::function<Result<>()>& check) const {
  std::ifstream input(file, std::ios::binary);
  if (!input || std::filesystem::is_directory(file)) {
    return fail(Errc::io, "cannot read {}: {}", file.string(),
                std::generic_category().message(input ? EISDIR : errno));
  }
  Result<> result;
  try {
    const toml::table root = toml::parse(input);
    result = read_table({root}, "");
    if (const auto checked = result && check ? check() : Result<>(); !checked) {
      result = locate(checked.error(), &root, "", 1);
    }
  } catch (const toml::parse_error& error) {
    result = fail(Errc::malformed, "{}: {}", error.source().begin.line, error.description());
  }
  return result ? result : fail(Errc::malformed, "{}:{}", file.string(), result.error().text);
}

bool TomlFile::is_section(const std::string& path) const {
  const auto next = setters_.lower_bound(path + ".");
  return next != setters_.end() && next->first.starts_with(path + ".");
}

// A key that is right but in the wrong section is nearer than any other, but for its own plural.
std::string TomlFile::suggest(const std::string& prefix, std::string_view key, bool section) const {
  if (std::string plural = fmt::format("{}{}s", prefix, key); setters_.contains(plural)) {
    return plural;
  }
  std::vector<std::string_view> candidates;
  for (const auto& [path, setter] : setters_) {
    if (!section && (path == key || path.ends_with(fmt::format(".{}", key)))) {
      return path;
    }
    const size_t dot = path.rfind('.');
    if (!section || dot != std::string::npos) {
      candidates.push_back(std::string_view(path).substr(0, section ? dot : path.size()));
    }
  }
  return std::string(nearest(boost::to_lower_copy(prefix + std::string(key)), candidates));
}

Result<> TomlFile::read_table(const TomlValue::Node& table, const std::string& prefix) const {
  std::set<std::string> seen;
  for (const auto& [key, value] : *table.value.as_table()) {
    const std::string path = prefix + std::string(key.str());
    const auto line = key.source().begin.line;
    if (!seen.insert(with_underscores(path)).second) {
      return fail(Errc::malformed, "{}: {} is given twice, with - and with _", line, path);
    }
    if (const auto setter = setters_.find(with_underscores(path)); setter != setters_.end()) {
      if (const auto set = setter->second(TomlValue({value})); !set) {
        return locate(set.error(), &value, path, line);
      }
    } else if (!is_section(path)) {
      return fail(Errc::malformed, "{}: unknown {} '{}'; the nearest valid one is '{}'", line,
                  value.is_table() ? "section" : "key", path,
                  suggest(prefix, with_underscores(key.str()), value.is_table()));
    } else if (!value.is_table()) {
      return fail(Errc::malformed, "{}: {} must be a section, written [{}]", line, path, path);
    } else {
      WAYBILL_TRY(read_table({value}, path + "."));
    }
  }
  return {};
}

}  // namespace waybill::cli
