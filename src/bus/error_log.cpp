#include "bus/error_log.hpp"

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "definitions/json.hpp"

namespace waybill::bus {
namespace {

constexpr size_t longest_message = 2000;

}  // namespace

std::string excerpt(Bytes text, size_t longest) {
  return std::string(cut_between_characters(
      to_valid_utf8(std::string(text.substr(0, longest + sizeof(char32_t)))), longest));
}

// XML 1.0 has no way to write control characters, nor U+FFFE and U+FFFF.
std::string escaped_for_xml(Bytes text) {
  const std::string valid = to_valid_utf8(std::string(text));
  std::string written;
  for (size_t at = 0; at < valid.size(); ++at) {
    const Bytes rest = Bytes(valid).substr(at);
    const size_t special = Bytes(R"(&<>")").find(rest[0]);
    if (special != Bytes::npos) {
      written += std::array{"&amp;", "&lt;", "&gt;", "&quot;"}.at(special);
    } else if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {
      written += "\uFFFD";
      at += 2;
    } else if (static_cast<uint8_t>(rest[0]) < ' ' && !Bytes("\t\r\n").contains(rest[0])) {
      written += "\uFFFD";
    } else {
      written += rest[0];
    }
  }
  return written;
}

std::string to_xml(std::span<const LogEntry> entries) {
  std::string xml = "<logs>\n";
  for (const LogEntry& entry : entries) {
    xml += fmt::format(R"(  <log error-code="{}" timestamp="{}" system="{}"{}>{}</log>)",
                       escaped_for_xml(entry.code), entry.timestamp, escaped_for_xml(entry.system),
                       entry.language.empty() ? "" : fmt::format(R"( lang="{}")", entry.language),
                       escaped_for_xml(entry.text));
    xml += '\n';
  }
  return xml + "</logs>\n";
}

std::string to_json_text(std::span<const LogEntry> entries) {
  json::array logs;
  for (const LogEntry& entry : entries) {
    logs.push_back({{"error-code", entry.code},
                    {"timestamp", entry.timestamp},
                    {"system", entry.system},
                    {"text", entry.text}});
  }
  return to_valid_utf8(serialize_json(json::object{{"logs", std::move(logs)}}));
}

std::string to_error_message(Bytes text) {
  return to_base64(excerpt(text, longest_message));
}

}  // namespace waybill::bus
