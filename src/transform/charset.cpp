#include "transform/charset.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/encodings.hpp"
#include "base/text.hpp"

namespace waybill::transform {
namespace {

using namespace std::string_view_literals;

bool starts_alike(Bytes text, Bytes lower) {
  return std::ranges::equal(text.substr(0, lower.size()), lower,
                            [](uint8_t one, char other) { return std::tolower(one) == other; });
}

class Converter {
 public:
  Converter(Bytes from, Bytes to) {
    if (is_name(from) && is_name(to)) {
      iconv_t opened = iconv_open(std::string(to).c_str(), std::string(from).c_str());
      state_ = reinterpret_cast<intptr_t>(opened) == -1 ? nullptr : opened;
    }
  }
  Converter(const Converter&) = delete;
  ~Converter() {
    if (is_open()) {
      iconv_close(state_);
    }
  }

  bool is_open() const { return state_ != nullptr; }

  // Returns what is left, which starts with something that cannot be converted.
  Bytes append(Bytes input, std::string& out) {
    char* next = const_cast<char*>(input.data());
    size_t left = input.size();
    while (run(&next, &left, out)) {
    }
    return {next, left};
  }
  // A set with shift states returns to its first.
  void finish(std::string& out) { run(nullptr, nullptr, out); }

 private:
  // A slash would bring in iconv's options, such as //IGNORE.
  static bool is_name(Bytes name) {
    return !name.empty() && name.size() <= 40 && std::ranges::all_of(name, [](uint8_t letter) {
      return std::isalnum(letter) != 0 || "-_.:"sv.contains(static_cast<char>(letter));
    });
  }

  bool run(char** next, size_t* left, std::string& out) {
    std::array<char, 16 * kib> buffer;
    char* end = buffer.data();
    size_t room = buffer.size();
    const bool has_more = iconv(state_, next, left, &end, &room) == SIZE_MAX && errno == E2BIG;
    out.append(buffer.data(), end);
    return has_more;
  }

  iconv_t state_ = nullptr;
};

struct Declared {
  Bytes charset;
  Bytes why;
  size_t mark_size = 0;
};

Bytes in_xml_declaration(Bytes bytes) {
  bytes.remove_prefix(std::min(bytes.find_first_not_of(" \t\r\n"), bytes.size()));
  if (!bytes.starts_with("<?xml")) {
    return {};
  }
  const Bytes declaration = bytes.substr(0, bytes.find('>'));
  const size_t quote = declaration.find_first_of("\"'", declaration.find("encoding"));
  const Bytes rest = quote == Bytes::npos ? "" : declaration.substr(quote + 1);
  return rest.substr(0, rest.find_first_of("\"'"));
}

Declared find_declared(Bytes bytes, Bytes content_type, Bytes fallback) {
  static constexpr std::array<std::pair<Bytes, Bytes>, 5> marks{{{byte_order_mark, "UTF-8"},
                                                                 {"\xff\xfe\0\0"sv, "UTF-32LE"},
                                                                 {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                                                 {"\xff\xfe", "UTF-16LE"},
                                                                 {"\xfe\xff", "UTF-16BE"}}};
  for (const auto& [mark, charset] : marks) {
    if (bytes.starts_with(mark)) {
      return {charset, "as the byte-order mark says", mark.size()};
    }
  }
  Declared declared{charset_of(content_type), "as the content type says"};
  // .NET declares UTF-16 in texts that are then saved otherwise. We could not have read it if so.
  if (const Bytes named = in_xml_declaration(bytes);
      declared.charset.empty() && !starts_alike(named, "utf-16")) {
    declared = {named, "as the XML declaration says"};
  }
  if (declared.charset.empty()) {
    declared = {fallback, "as the route says"};
  }
  const bool lacks_order = declared.charset.size() == 6 && starts_alike(declared.charset, "utf-16");
  const size_t zero = bytes.substr(0, lacks_order ? Bytes::npos : 2).find('\0');
  if (lacks_order || (declared.charset.empty() && zero != Bytes::npos)) {
    return {zero % 2 == 0 ? "UTF-16BE" : "UTF-16LE", "going by its zero bytes"};
  }
  if (declared.charset.empty()) {
    return {"UTF-8", "and neither the content type nor the route's 'charset' names another set"};
  }
  return declared;
}

}  // namespace

Bytes charset_of(Bytes content_type) {
  for (size_t at = content_type.find(';'); at != Bytes::npos; at = content_type.find(';')) {
    content_type.remove_prefix(
        std::min(content_type.find_first_not_of("; \t", at), content_type.size()));
    if (starts_alike(content_type, "charset")) {
      const size_t start = content_type.find_first_not_of("= \t\"'", "charset"sv.size());
      const Bytes value = content_type.substr(std::min(start, content_type.size()));
      return value.substr(0, value.find_first_of("; \t\"'"));
    }
  }
  return {};
}

bool is_known_charset(Bytes charset) {
  return Converter(charset, "UTF-8").is_open();
}

bool names_utf8(Bytes charset) {
  return starts_alike(charset, charset.size() == 4 ? "utf8" : "utf-8") && charset.size() <= 5;
}

Result<std::string> to_utf8(std::string bytes, Bytes content_type, Bytes fallback) {
  const Declared declared = find_declared(bytes, content_type, fallback);
  const Bytes input = Bytes(bytes).substr(declared.mark_size);
  if (names_utf8(declared.charset) && is_utf8(input)) {
    bytes.erase(0, declared.mark_size);
    return bytes;
  }
  Converter converter(declared.charset, "UTF-8");
  if (!converter.is_open()) {
    return fail(ErrorCode::unreadable_document, "the character set is '{}', {}, which is unknown",
                to_valid_utf8(std::string(declared.charset.substr(0, 40))), declared.why);
  }
  std::string text;
  const Bytes rest = converter.append(input, text);
  converter.finish(text);
  // Nearly any bytes are valid in a set of one byte a character, but they are not UTF-8 by chance.
  const bool is_bytewise = count_characters(text) == input.size() - rest.size();
  if (is_bytewise && (text != input) && is_utf8(input) && count_characters(input) < input.size()) {
    const auto* first = std::ranges::find_if(input, [](uint8_t byte) { return byte >= 0x80; });
    return fail(ErrorCode::unreadable_document, "line {}: the text is in UTF-8, not in {} {}",
                line_after({input.begin(), first}), declared.charset, declared.why);
  }
  if (!rest.empty() || !is_utf8(text)) {
    return fail(ErrorCode::unreadable_document, "line {}: byte {} is not valid in {}, {}",
                line_after(text), bytes.size() - rest.size() + 1, declared.charset, declared.why);
  }
  return text;
}

Result<std::string> from_utf8(std::string text, Bytes charset, Lacking lacking) {
  if (names_utf8(charset)) {
    return text;
  }
  Converter converter("UTF-8", charset);
  if (!converter.is_open()) {
    return fail(ErrorCode::step_failed, "the character set '{}' is unknown", charset);
  }
  std::string bytes;
  // In pieces, since iconv converts far ahead of a character that it then stops at.
  const size_t piece_size = lacking == Lacking::refer ? 256 : text.size();
  for (Bytes rest = text; !rest.empty();) {
    const Bytes piece = rest.substr(0, piece_size);
    const size_t done = piece.size() - converter.append(piece, bytes).size();
    rest.remove_prefix(done);
    if (done > 0) {
      continue;
    }
    const Bytes before(text.data(), rest.data());
    const auto character = static_cast<uint32_t>(take_character(rest));
    if (lacking == Lacking::refuse) {
      return fail(ErrorCode::step_failed,
                  "line {} of the result has '{}' (U+{:04X}), which {} lacks", line_after(before),
                  Bytes(before.end(), rest.begin()), character, charset);
    }
    converter.append(fmt::format("&#{};", character), bytes);
  }
  converter.finish(bytes);
  return bytes;
}

char32_t take_character(Bytes& text) {
  const auto first = static_cast<uint8_t>(text.front());
  const size_t size = std::clamp<size_t>(std::countl_one(first), 1, text.size());
  char32_t character = size == 1 ? first : first & (0x7fU >> size);
  for (const uint8_t next : text.substr(1, size - 1)) {
    character = character << 6 | (next & 0x3fU);
  }
  text.remove_prefix(size);
  return character;
}

size_t line_after(Bytes before) {
  return 1 + std::ranges::count(before, before.contains('\n') ? '\n' : '\r');
}

}  // namespace waybill::transform
