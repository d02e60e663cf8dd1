// Bytes as text, and back. Any thread.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.hpp"

namespace waybill {

std::string to_base64(Bytes bytes);
// Line breaks are skipped.
std::optional<std::string> from_base64(Bytes text);

bool is_utf8(Bytes bytes);
// Each byte that is not part of a character becomes U+FFFD.
std::string to_valid_utf8(std::string bytes);

}  // namespace waybill
