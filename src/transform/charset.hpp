// Bytes in a declared character set to UTF-8, and back. Any thread.
#pragma once

#include <string>

#include "base/bytes.hpp"
#include "message/error_code.hpp"

namespace waybill::transform {

// The `charset` parameter of a content type, or nothing.
Bytes charset_of(Bytes content_type);
bool is_known_charset(Bytes charset);
bool names_utf8(Bytes charset);

// The first of these that is there decides: a byte-order mark (which is removed), the content
// type, an XML declaration, `fallback`, UTF-8. An error names the line.
Result<std::string> to_utf8(std::string bytes, Bytes content_type = {}, Bytes fallback = {});

// What becomes of a character that the set lacks: an error, or &#NNN;.
enum class Lacking : uint8_t { refuse, refer };
Result<std::string> from_utf8(std::string text, Bytes charset, Lacking lacking = Lacking::refuse);

// Removes the first character of valid UTF-8, and returns it.
char32_t take_character(Bytes& text);
// Of the place that follows `before`, from 1.
size_t line_after(Bytes before);

}  // namespace waybill::transform
