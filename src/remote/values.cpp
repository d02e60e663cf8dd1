#include "remote/values.hpp"

#include <array>
#include <cmath>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/text.hpp"

namespace waybill::remote {
namespace {

// Boost.JSON would write 1.5 as 1.5E0.
std::string decimal(double number) {
  std::array<char, 400> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr;
  const std::string text(digits.data(), end);
  return text.contains('.') ? text : text + ".0";
}

// `margin` starts each line of this value, and is empty to keep it on one.
void write(std::string& to, const json::value& value, const std::string& margin) {
  if (!value.is_structured()) {
    to += value.is_double() ? decimal(value.get_double()) : json::serialize(value);
    return;
  }
  const std::string inner = margin.empty() ? margin : margin + "  ";
  bool first = true;
  const auto separate = [&] {
    to += std::exchange(first, false) ? "" : ",";
    to += inner;
  };
  to += value.is_object() ? '{' : '[';
  if (const json::object* object = value.if_object()) {
    for (const auto& member : *object) {
      separate();
      to += json::serialize(member.key());
      to += margin.empty() ? ":" : ": ";
      write(to, member.value(), inner);
    }
  }
  for (const json::value& item : items(value)) {
    separate();
    write(to, item, inner);
  }
  to += first ? "" : margin;
  to += value.is_object() ? '}' : ']';
}

}  // namespace

const json::value& field(const json::value& value, std::string_view path) {
  static const json::value missing;
  const size_t dot = path.find('.');
  const json::object* object = value.if_object();
  const json::value* found = object != nullptr ? object->if_contains(path.substr(0, dot)) : nullptr;
  if (found == nullptr) {
    return missing;
  }
  return dot == std::string_view::npos ? *found : field(*found, path.substr(dot + 1));
}

std::span<const json::value> items(const json::value& value) {
  if (const json::array* array = value.if_array()) {
    return {array->data(), array->size()};
  }
  return {};
}

std::span<const json::key_value_pair> members(const json::value& value) {
  if (const json::object* object = value.if_object()) {
    return {object->begin(), object->size()};
  }
  return {};
}

int64_t number_of(const json::value& value) {
  return value.is_int64() ? value.get_int64() : 0;
}

std::string text_of(const json::value& value) {
  if (const json::string* text = value.if_string()) {
    return {text->data(), text->size()};
  }
  return value.is_null() ? "" : compact_json(value);
}

std::string compact_json(const json::value& value) {
  std::string text;
  write(text, value, "");
  return text;
}

std::string indented_json(const json::value& value) {
  std::string text;
  write(text, value, "\n");
  return text + '\n';
}

json::value plain_value(std::string_view text) {
  if (text == "true" || text == "false") {
    return text == "true";
  }
  if (text == "null") {
    return nullptr;
  }
  if (const auto whole = parse_number<int64_t>(text); whole && std::to_string(*whole) == text) {
    return *whole;
  }
  if (const auto real = parse_number<double>(text);
      real && std::isfinite(*real) && decimal(*real) == text) {
    return *real;
  }
  return json::string(text);
}

Result<json::object> read_pairs(std::span<const std::string> pairs) {
  json::object object;
  for (const std::string_view pair : pairs) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string_view::npos) {
      return fail(Errc::malformed, "'{}' must be written KEY=VALUE", pair);
    }
    const std::string_view key = pair.substr(0, equals);
    const std::string_view text = pair.substr(equals + 1);
    json::error_code error;
    json::value value =
        text.find_first_of("\"[{") == 0 ? json::parse(text, error) : plain_value(text);
    if (error) {
      return fail(Errc::malformed, "the value of {} starts like JSON, but is not JSON", key);
    }
    if (!object.emplace(key, std::move(value)).second) {
      return fail(Errc::malformed, "{} is given twice", key);
    }
  }
  return object;
}

}  // namespace waybill::remote
