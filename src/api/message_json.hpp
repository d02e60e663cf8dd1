// A message as RabbitMQ's API writes it. Any thread.
#pragma once

#include "definitions/form.hpp"
#include "message/message.hpp"

namespace waybill::api {

// From the field `properties`, encoded.
Result<std::string> read_properties(const json::value* properties);

json::object properties_to_json(Bytes encoded);

}  // namespace waybill::api
