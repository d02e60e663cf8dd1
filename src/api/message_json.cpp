#include "api/message_json.hpp"

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "message/properties.hpp"

namespace waybill::api {
namespace {

// What one AMQP frame can carry to a consumer.
constexpr size_t most_size = 128 * kib - 20;

constexpr std::array<Bytes, property_count> names{
    "content_type",   "content_encoding", "headers",    "delivery_mode", "priority",
    "correlation_id", "reply_to",         "expiration", "message_id",    "timestamp",
    "type",           "user_id",          "app_id",     "cluster_id"};

bool is_octet(Property property) {
  return property == Property::delivery_mode || property == Property::priority;
}

std::string read_value(Form& form, Property property, Bytes name) {
  if (property == Property::headers) {
    return form.table(name);
  }
  if (!is_octet(property) && property != Property::timestamp) {
    return form.name(name, "");
  }
  const int64_t number = form.integer(name);
  if (number < 0 || (is_octet(property) && number > UINT8_MAX)) {
    form.complain(name, "is out of range");
  }
  std::string bytes(sizeof number, '\0');
  put_big(bytes.data(), static_cast<uint64_t>(number));
  return is_octet(property) ? bytes.substr(bytes.size() - 1) : bytes;
}

json::object properties_to_json(Bytes encoded) {
  Properties properties;
  ensure(properties.decode(encoded));
  json::object object;
  for (size_t index = 0; index < property_count; ++index) {
    const auto property = static_cast<Property>(index);
    if (!properties.has(property)) {
      continue;
    }
    json::value& value = object[names.at(index)];
    ByteReader reader(properties.get(property));
    if (property == Property::headers) {
      value = to_json(properties.headers());
    } else if (is_octet(property)) {
      value = reader.read<uint8_t>();
    } else if (property == Property::timestamp) {
      value = reader.big<uint64_t>();
    } else {
      value = reader.rest();
    }
  }
  return object;
}

}  // namespace

Result<std::string> read_properties(const json::value* properties) {
  Properties read;
  if (properties == nullptr || *properties == json::array()) {
    return read.encode();
  }
  Form form(*properties);
  std::array<std::string, property_count> values;
  for (size_t index = 0; index < property_count; ++index) {
    if (const auto property = static_cast<Property>(index); form.has(names.at(index))) {
      values.at(index) = read_value(form, property, names.at(index));
      read.set(property, values.at(index));
    }
  }
  if (const auto finished = form.finish(false); !finished) {
    return fault_at("properties", finished.error());
  }
  std::string encoded = read.encode();
  if (encoded.size() > most_size) {
    return fault_at("properties", {Errc::malformed,
                                   fmt::format("'properties' take more than {} bytes", most_size)});
  }
  return encoded;
}

std::string read_payload(Form& form, size_t most_body) {
  std::string body = form.text("payload");
  const std::string encoding = form.text("payload_encoding", "string");
  if (encoding == "base64") {
    auto decoded = from_base64(body);
    if (!decoded) {
      form.complain("payload", "is not Base64");
    }
    body = std::move(decoded).value_or("");
  } else if (encoding != "string") {
    form.complain("payload_encoding", "must be string or base64");
  }
  if (body.size() > most_body) {
    form.take({Errc::malformed,
               fmt::format("message size {} is larger than configured max size {}", body.size(),
                           most_body),
               "/payload"});
  }
  return body;
}

bool read_always_base64(Form& form) {
  const std::string encoding = form.text("encoding", "auto");
  if (encoding != "auto" && encoding != "base64") {
    form.complain("encoding", "must be auto or base64");
  }
  return encoding == "base64";
}

void add_message(json::object& object, const Message& message, const PayloadForm& form) {
  // Text stays text where it is cut.
  const Bytes text = cut_between_characters(message.body, form.truncate);
  const bool is_text = !form.always_base64 && is_utf8(text);
  object["exchange"] = message.exchange;
  object["routing_key"] = message.routing_key;
  object["properties"] = properties_to_json(message.properties);
  object["payload_bytes"] = message.body.size();
  object["payload"] =
      is_text ? std::string(text) : to_base64(message.body.substr(0, form.truncate));
  object["payload_encoding"] = is_text ? "string" : "base64";
}

}  // namespace waybill::api
