// A map or a stream, as the JSON that clients without such bodies get. Any thread.
#pragma once

#include "message/field_table.hpp"

namespace waybill::jms {

// `values` is a table or an array. Bytes become Base64, and a number that JSON lacks its name.
Result<std::string> json_body(const Field& values);

}  // namespace waybill::jms
