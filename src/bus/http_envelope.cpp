#include "bus/http_envelope.hpp"

#include <charconv>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "bus/envelope_check.hpp"
#include "bus/error_log.hpp"

namespace waybill::bus {
namespace {

constexpr size_t longest_code = 64;
constexpr size_t longest_words = 1000;

bool is_plain(unsigned char code) {
  return code >= ' ' && code < 0x7f && code != '%';
}

bool is_token(Bytes name) {
  return std::ranges::all_of(name, [](unsigned char code) {
    return code > ' ' && code < 0x7f && !Bytes(R"("(),/:;<=>?@[\]{})").contains(code);
  });
}

}  // namespace

std::string to_header_value(Bytes text) {
  std::string value;
  value.reserve(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    if (is_plain(text[at]) && (text[at] != ' ' || (at > 0 && at + 1 < text.size()))) {
      value += text[at];
    } else {
      // With format_to, the fuzz targets would not link: Clang names it otherwise than GCC.
      value += fmt::format("%{:02X}", static_cast<uint8_t>(text[at]));
    }
  }
  return value;
}

std::string from_header_value(Bytes value) {
  if (!value.contains('%') || !is_printable(value)) {
    return std::string(value);
  }
  std::string text;
  bool is_needed = value.starts_with("%20") || value.ends_with("%20");
  for (size_t at = 0; at < value.size(); ++at) {
    uint8_t code = value[at];
    if (code == '%') {
      const Bytes digits = value.substr(at + 1, 2);
      if (digits.size() < 2 ||
          std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.end()) {
        return std::string(value);
      }
      is_needed |= !is_plain(code);
      at += 2;
    }
    text += static_cast<char>(code);
  }
  return is_needed && is_utf8(text) ? text : std::string(value);
}

std::string HttpEnvelope::name_of(Bytes stored) const {
  return installed_name(stored, prefix_);
}

std::optional<std::string> HttpEnvelope::find(const HttpHeaders& headers, Bytes stored) const {
  const auto value = net::find_header(headers, name_of(stored));
  return value ? std::optional(from_header_value(*value)) : std::nullopt;
}

bool HttpEnvelope::is_declared(Bytes name) const {
  return std::ranges::any_of(settings_.fields,
                             [&](Bytes field) { return net::is_same_word(name, field); });
}

bool HttpEnvelope::is_field(Bytes name) const {
  return starts_in_any_case(name, prefix_) || is_declared(name);
}

Result<std::string> HttpEnvelope::properties_of(const HttpHeaders& headers, Encoded encoded) const {
  Properties properties;
  TableWriter table;
  for (const auto& [name, value] : headers) {
    const bool is_type = net::is_same_word(name, "content-type");
    const bool is_property = is_type || net::is_same_word(name, "content-encoding");
    if (!is_property && !is_field(name)) {
      continue;
    }
    if ((is_property ? value : name).size() > UINT8_MAX) {
      return fail(ErrorCode::malformed_field, "the {} of the header {} is longer than 255 bytes",
                  is_property ? "value" : "name", excerpt(name, longest_code));
    }
    if (encoded == Encoded::no && !is_token(name)) {  // it could not leave in an HTTP header
      return fail(ErrorCode::malformed_field, "'{}' is not a header's name",
                  excerpt(name, longest_code));
    }
    if (is_property) {
      properties.set(is_type ? Property::content_type : Property::content_encoding, value);
    } else if (encoded == Encoded::yes && value.contains('%')) {
      table.text(name, from_header_value(value));
    } else {
      table.text(name, value);
    }
  }
  properties.set(Property::headers, table.bytes());
  return properties.encode();
}

std::string HttpEnvelope::write(const Message& message, HttpHeaders& headers) const {
  constexpr size_t usual_count = 12;
  Properties properties;
  ensure(properties.decode(message.properties));
  headers.reserve(headers.size() + usual_count);
  for (const Field& header : properties.headers()) {
    if ((header.name.starts_with(envelope::prefix) || is_declared(header.name)) &&
        is_token(header.name)) {
      headers.emplace_back(name_of(header.name), header.is_text()
                                                     ? to_header_value(header.value)
                                                     : to_header_value(header.to_text()));
    }
  }
  headers.emplace_back(name_of(envelope::attempt),
                       std::to_string(message.annotations.integer(annotation::retries) + 1));
  const Bytes encoding = properties.get(Property::content_encoding);
  if (is_compression(encoding)) {
    headers.emplace_back("Content-Encoding", encoding);
  }
  const Bytes type = properties.get(Property::content_type);
  return std::string(!type.empty() && is_printable(type) ? type : "application/octet-stream");
}

std::optional<HttpEnvelope::Complaint> HttpEnvelope::complaint_in(const HttpHeaders& headers,
                                                                  bool has_failed) const {
  const std::string code = find(headers, envelope::error_code).value_or("");
  if (code.empty() && !has_failed) {
    return std::nullopt;
  }
  // Some forget the Base64, and their words are no less useful for that.
  const std::string said = find(headers, envelope::error_message).value_or("");
  const auto decoded = from_base64(said);
  Complaint complaint{{excerpt(code, longest_code),
                       excerpt(decoded && is_utf8(*decoded) ? *decoded : said, longest_words)}};
  const std::string retry = find(headers, envelope::error_retry).value_or("");
  if (net::is_same_word(retry, "true") || net::is_same_word(retry, "false")) {
    complaint.can_retry_help = net::is_same_word(retry, "true");
  }
  return complaint;
}

}  // namespace waybill::bus
