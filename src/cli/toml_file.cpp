#include "cli/toml_file.hpp"

#include <fstream>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/quantities.hpp"
#include "base/text.hpp"

namespace waybill::cli {

struct TomlValue::Node {
  const toml::node& value;
};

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

Result<size_t> TomlValue::index_among(const std::vector<std::string_view>& names) const {
  const auto found = std::ranges::find(names, boost::to_lower_copy(text().value_or("")));
  if (found == names.end()) {
    return fail(Errc::malformed, R"(it must be one of "{}")", fmt::join(names, R"(", ")"));
  }
  return found - names.begin();
}

Result<> TomlFile::read(const std::filesystem::path& file) const {
  std::ifstream input(file, std::ios::binary);
  if (!input || std::filesystem::is_directory(file)) {
    return fail(Errc::io, "cannot read {}: {}", file.string(),
                std::generic_category().message(input ? EISDIR : errno));
  }
  Result<> result;
  try {
    const toml::table root = toml::parse(input);
    result = read_table({root}, "");
  } catch (const toml::parse_error& error) {
    result = fail(Errc::malformed, "{}: {}", error.source().begin.line, error.description());
  }
  return result ? result : fail(Errc::malformed, "{}:{}", file.string(), result.error().text);
}

bool TomlFile::is_section(const std::string& path) const {
  const auto next = setters_.lower_bound(path + ".");
  return next != setters_.end() && next->first.starts_with(path + ".");
}

// A key that is right but in the wrong section is nearer than any other.
std::string TomlFile::suggest(const std::string& prefix, std::string_view key, bool section) const {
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
  for (const auto& [key, value] : *table.value.as_table()) {
    const std::string path = prefix + std::string(key.str());
    const auto line = key.source().begin.line;
    if (const auto setter = setters_.find(path); setter != setters_.end()) {
      if (const auto set = setter->second(TomlValue({value})); !set) {
        return fail(Errc::malformed, "{}: bad value for {}: {}", line, path, set.error().text);
      }
    } else if (!is_section(path)) {
      return fail(Errc::malformed, "{}: unknown {} '{}'; the nearest valid one is '{}'", line,
                  value.is_table() ? "section" : "key", path,
                  suggest(prefix, key.str(), value.is_table()));
    } else if (!value.is_table()) {
      return fail(Errc::malformed, "{}: {} must be a section, written [{}]", line, path, path);
    } else {
      WAYBILL_TRY(read_table({value}, path + "."));
    }
  }
  return {};
}

}  // namespace waybill::cli
