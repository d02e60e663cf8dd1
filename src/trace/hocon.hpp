// Reads a flat HOCON object: keys whose values are texts or lists of texts. Any thread.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill::trace {

struct HoconField {
  size_t line = 0;
  std::string key;
  std::vector<std::string> values;  // valid UTF-8; none for `null`
};

// The fields may stand in outer braces, in an object named `wrapper`, or both. The bytes are UTF-8,
// or UTF-16 with a byte-order mark; comments may be in any 8-bit encoding. A mistake is reported as
// "LINE: …".
Result<std::vector<HoconField>> read_hocon(Bytes bytes, Bytes wrapper);

}  // namespace waybill::trace
