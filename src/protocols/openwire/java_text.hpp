// Java's variant of UTF-8, which has two bytes for NUL and six for a character past U+FFFF. Any
// thread.
#pragma once

#include "base/buffer.hpp"

namespace waybill::openwire {

// Then both encodings have the same bytes.
bool is_plain_ascii(Bytes text);

bool differs_from_utf8(Bytes java);
// It needs room for as many bytes as it is given.
char* put_from_java(char* to, Bytes java);

// What is not UTF-8 becomes U+FFFD, since Java's client ends its connection over it.
void append_as_java(Buffer& out, Bytes utf8);

// The same behind its length, which for a short one has 16 bits: a longer text is cut.
void append_short_text(Buffer& out, Bytes utf8);
void append_long_text(Buffer& out, Bytes utf8);

// Java counts in 16 bits with a sign, and a byte may become three.
inline constexpr size_t max_short_text = INT16_MAX / 3;

}  // namespace waybill::openwire
