// Text files as people save them, read as UTF-8 with no byte-order mark and with LF at the end of
// each line. One thread.
#pragma once

#include <string>

#include "base/error.hpp"
#include "remote/files.hpp"

namespace waybill::remote {

// From UTF-8 or UTF-16, or from what an XML declaration names; that declaration then says UTF-8. A
// mistake is reported as "LINE: …".
Result<std::string> decode_text(std::string bytes);
// All of the input in that way. A mistake is reported as "FILE:LINE: …".
Result<std::string> read_text(Input& input, size_t max_size);

// The number of the line that this start of a text ends in.
size_t line_after(std::string_view text);

}  // namespace waybill::remote
