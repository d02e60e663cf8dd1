// JSON values: finding them in an answer, writing them, and reading them from what people type.
// Any thread.
#pragma once

#include <span>
#include <string>

#include <boost/json/value.hpp>

#include "base/error.hpp"

namespace waybill::remote {

namespace json = boost::json;

// These take an answer of any shape: what is missing is null, or empty. Dots in a path go deeper.
const json::value& field(const json::value& value, std::string_view path);
std::span<const json::value> items(const json::value& value);
std::span<const json::key_value_pair> members(const json::value& value);
// A count or a time; zero for anything else.
int64_t number_of(const json::value& value);

// A text as it is, nothing for null, and anything else as JSON.
std::string text_of(const json::value& value);

std::string compact_json(const json::value& value);
std::string indented_json(const json::value& value);

// A number, true, false or null only if it is spelled as we would write it, so that 0417, 19.90,
// 1e3 and no stay text.
json::value plain_value(std::string_view text);

// From KEY=VALUE pairs. A value is JSON if it starts like a text, a list or a table.
Result<json::object> read_pairs(std::span<const std::string> pairs);

}  // namespace waybill::remote
