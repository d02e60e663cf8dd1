// JSON as the definitions and the API use it, and its relation to field tables. Any thread.
#pragma once

#include <boost/json/value.hpp>

#include "base/clock.hpp"
#include "message/field_table.hpp"

namespace waybill {

namespace json = boost::json;

// A byte-order mark is skipped. An error names the line, and never quotes the text.
Result<json::value> parse_json(Bytes text);
// For what serialize_json() wrote: names from the wire need not be UTF-8.
json::value parse_own_json(Bytes text);
std::string serialize_json(const json::value& value);

json::object to_json(Table table);
// In order of name. Fails on a name of more than 255 bytes.
Result<std::string> to_table(const json::object& object);

// The text under the key, which must be there.
inline Bytes text_at(const json::object& object, Bytes key) {
  return object.at(key).as_string();
}

std::vector<std::string> texts_at(const json::object& object, Bytes key);
json::array to_json(const std::vector<std::string>& texts);

// Null for an empty one.
inline json::value text_or_null(Bytes text) {
  return text.empty() ? json::value() : json::value(text);
}
// In milliseconds since 1970.
inline json::value time_or_null(std::optional<Time> time) {
  return time ? json::value(milliseconds_of(*time)) : json::value();
}

}  // namespace waybill
