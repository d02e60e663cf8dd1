// A message as RabbitMQ's API writes it. Any thread.
#pragma once

#include "definitions/form.hpp"
#include "message/message.hpp"

namespace waybill::api {

// From the field `properties`, encoded.
Result<std::string> read_properties(const json::value* properties);

// From the fields `payload` and `payload_encoding`.
std::string read_payload(Form& form, size_t most_body);

struct PayloadForm {
  size_t truncate = SIZE_MAX;
  bool always_base64 = false;
};

// From the field `encoding`.
bool read_always_base64(Form& form);
// Its exchange, routing key, properties and payload.
void add_message(json::object& object, const Message& message, const PayloadForm& form);

}  // namespace waybill::api
