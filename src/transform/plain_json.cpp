#include "transform/plain_json.hpp"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "base/text.hpp"

namespace waybill::transform {
namespace {

bool has_double(const boost::json::value& value) {
  if (const boost::json::object* object = value.if_object()) {
    return std::ranges::any_of(*object,
                               [](const auto& member) { return has_double(member.value()); });
  }
  return value.is_array() ? std::ranges::any_of(value.get_array(), has_double) : value.is_double();
}

}  // namespace

std::string plain_json(const boost::json::value& value) {
  std::string text = boost::json::serialize(value);
  if (!has_double(value)) {
    return text;
  }
  constexpr std::string_view numerals = "-.0123456789E";
  std::string plain;
  plain.reserve(text.size());
  size_t copied = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      is_quoted = !is_quoted;
    } else if (text[at] == 'E' && !is_quoted) {
      const size_t start = text.find_last_not_of(numerals, at) + 1;
      const size_t end = std::min(text.find_first_not_of(numerals, at), text.size());
      if (const auto number =
              parse_number<double>(std::string_view(text).substr(start, end - start))) {
        const std::string digits = fmt::to_string(*number);
        plain.append(text, copied, start - copied).append(digits);
        plain.append(digits.find_first_of(".e") == std::string::npos ? ".0" : "");
        copied = end;
      }
    }
  }
  plain.append(text, copied);
  return plain;
}

}  // namespace waybill::transform
