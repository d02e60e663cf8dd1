// The body of the error convention. Any thread.
#pragma once

#include <span>
#include <string>

#include "base/bytes.hpp"

namespace waybill::bus {

inline constexpr Bytes xml_content_type = "application/xml; charset=utf-8";

struct LogEntry {
  Bytes code;
  Bytes timestamp;
  Bytes system;
  Bytes text;
  Bytes language;  // of a catalogue's text
};

// The start of a text that nobody vouches for, as valid UTF-8.
std::string excerpt(Bytes text, size_t longest = 500);
// For text or an attribute's value. What XML cannot hold becomes U+FFFD.
std::string escaped_for_xml(Bytes text);
std::string to_xml(std::span<const LogEntry> entries);
std::string to_json_text(std::span<const LogEntry> entries);
// For x-gmt-error-message. A long one is cut, since clients limit their headers.
std::string to_error_message(Bytes text);

}  // namespace waybill::bus
