#include "remote/text_files.hpp"

#include <iconv.h>

#include <algorithm>

#include "base/encodings.hpp"

namespace waybill::remote {
namespace {

// The name of the encoding, within the text's XML declaration. Empty if there is none.
std::string_view declared_in(std::string_view text) {
  const std::string_view declaration =
      text.starts_with("<?xml") ? text.substr(0, text.find("?>")) : "";
  const size_t quote = declaration.find_first_of("\"'", declaration.find("encoding"));
  if (quote == std::string_view::npos) {
    return {};
  }
  const std::string_view rest = declaration.substr(quote + 1);
  return rest.substr(0, rest.find(declaration[quote]));
}

// By the mark, or by the zero byte of the first character. A declaration often outlives a saving
// as UTF-8, and text in another encoding is hardly ever valid UTF-8, so that comes first.
std::string encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.find('\0') == 1) {
    return "UTF-16LE";
  }
  if (bytes.starts_with("\xfe\xff") || bytes.starts_with('\0')) {
    return "UTF-16BE";
  }
  const std::string_view declared = declared_in(bytes);
  const bool is_unicode = declared.starts_with("utf") || declared.starts_with("UTF");
  return declared.empty() || is_unicode || is_utf8(bytes) ? "UTF-8" : std::string(declared);
}

}  // namespace

size_t line_after(std::string_view text) {
  return 1 + std::ranges::count(text, '\n');
}

Result<std::string> decode_text(std::string bytes) {
  const std::string encoding = encoding_of(bytes);
  std::string converted(bytes.size() * 3, '\0');
  char* from = bytes.data();
  char* to = converted.data();
  size_t unread = bytes.size();
  size_t room = converted.size();
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return fail(Errc::malformed, "1: this system cannot read {}", encoding);
  }
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  converted.resize(converted.size() - room);

  std::string text;
  const size_t start = converted.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  for (size_t i = start; i < converted.size(); ++i) {
    const char letter = converted[i] == '\r' ? '\n' : converted[i];
    if (static_cast<unsigned char>(letter) < ' ' && letter != '\t' && letter != '\n') {
      return fail(Errc::malformed, "{}: there is a control character here", line_after(text));
    }
    if (converted[i] != '\r' || converted[i + 1] != '\n') {
      text += letter;
    }
  }
  if (unread != 0) {
    return fail(Errc::malformed, "{}: this is not {}; save the file as UTF-8", line_after(text),
                encoding);
  }
  if (const std::string_view declared = declared_in(text); !declared.empty()) {
    text.replace(declared.data() - text.data(), declared.size(), "UTF-8");
  }
  return text;
}

Result<std::string> read_text(Input& input, size_t max_size) {
  auto bytes = input.read_all(max_size);
  WAYBILL_TRY(bytes);
  auto text = decode_text(std::move(*bytes));
  if (!text) {
    return fail(Errc::malformed, "{}:{}", input.name(), text.error().text);
  }
  return text;
}

}  // namespace waybill::remote
