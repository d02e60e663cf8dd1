// Values that nobody can guess. Any thread.
#pragma once

#include <string>

namespace waybill {

// 128 random bits as 22 characters of URL-safe Base64.
std::string random_token();

// A version 4 UUID in its usual spelling.
std::string random_uuid();

}  // namespace waybill
