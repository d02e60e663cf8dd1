#include "definitions/json.hpp"

#include <algorithm>
#include <cmath>

#include <boost/json/parse.hpp>
#include <boost/json/parser.hpp>

#include "base/encodings.hpp"
#include "transform/plain_json.hpp"

namespace waybill {
namespace {

json::value to_json(const Field& field) {
  if (const auto number = field.integer()) {
    return *number;
  }
  if (const auto number = field.real()) {
    return std::isfinite(*number) ? json::value(*number) : json::value(field.to_text());
  }
  ByteReader reader(field.value);
  switch (field.type) {
    case 't':
      return field.boolean().value_or(false);
    case 'T':
      return reader.big<uint64_t>();
    case 'D':
      return field.decimal().value_or(0);
    case 'V':
      return nullptr;
    case 'F':
      return waybill::to_json(field.table());
    case 'A': {
      json::array items;
      for (const Field& item : field.array()) {
        items.push_back(to_json(item));
      }
      return items;
    }
    default:
      return json::value(is_utf8(field.value) ? std::string(field.value)
                                              : "Not UTF-8, base64 is: " + to_base64(field.value));
  }
}

struct Encoded {
  char type;
  std::string value;
};

Encoded number(char type, uint64_t bits) {
  std::string value(sizeof bits, '\0');
  put_big(value.data(), bits);
  return {type, value};
}

Result<Encoded> encode(const json::value& value) {
  switch (value.kind()) {
    case json::kind::null:
      return Encoded{'V'};
    case json::kind::bool_:
      return Encoded{'t', std::string(1, value.get_bool() ? 1 : 0)};
    case json::kind::int64:
      return number('l', value.get_int64());
    case json::kind::uint64:
      if (value.get_uint64() > INT64_MAX) {
        return fail(Errc::malformed, "has {}, which is too large a number", value.get_uint64());
      }
      return number('l', value.get_uint64());
    case json::kind::double_:
      return number('d', std::bit_cast<uint64_t>(value.get_double()));
    case json::kind::string:
      return Encoded{'S', std::string(value.get_string())};
    case json::kind::array: {
      ArrayWriter items;
      for (const json::value& item : value.get_array()) {
        auto encoded = encode(item);
        WAYBILL_TRY(encoded);
        items.add({{}, encoded->type, encoded->value});
      }
      return Encoded{'A', std::string(items.view().bytes())};
    }
    case json::kind::object:
      break;
  }
  auto table = to_table(value.get_object());
  WAYBILL_TRY(table);
  return Encoded{'F', *table};
}

}  // namespace

Result<json::value> parse_json(Bytes text) {
  if (text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  json::parse_options options;
  options.max_depth = max_table_depth;
  json::parser parser({}, options);
  json::error_code error;
  const size_t used = parser.write(text, error);
  if (error) {
    return fail(Errc::malformed, "the body is not JSON of at most {} levels: {} in line {}{}",
                max_table_depth, error.message(),
                1 + std::ranges::count(text.substr(0, used), '\n'),
                text.substr(used).starts_with('/') ? "; JSON allows no comment" : "");
  }
  return parser.release();
}

json::value parse_own_json(Bytes text) {
  json::parse_options options;
  options.max_depth = 2 * max_table_depth;
  options.allow_invalid_utf8 = true;
  return json::parse(text, {}, options);
}

std::string serialize_json(const json::value& value) {
  return transform::plain_json(value);
}

json::object to_json(Table table) {
  json::object object;
  for (const Field& field : table) {
    object.emplace(field.name, to_json(field));
  }
  return object;
}

Result<std::string> to_table(const json::object& object) {
  TableWriter table;
  for (const auto& item : object) {
    if (item.key().size() > UINT8_MAX) {
      return fail(Errc::malformed, "has a name of more than 255 bytes");
    }
    auto encoded = encode(item.value());
    WAYBILL_TRY(encoded);
    table.add({item.key(), encoded->type, encoded->value});
  }
  return sorted(table.view());
}

std::vector<std::string> texts_at(const json::object& object, Bytes key) {
  std::vector<std::string> texts;
  for (const json::value& item : object.at(key).as_array()) {
    texts.emplace_back(item.as_string());
  }
  return texts;
}

json::array to_json(const std::vector<std::string>& texts) {
  json::array array;
  for (const std::string& text : texts) {
    array.emplace_back(text);
  }
  return array;
}

}  // namespace waybill
