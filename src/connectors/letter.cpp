#include "connectors/letter.hpp"

#include <algorithm>

#include <fmt/chrono.h>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "net/url.hpp"
#include "transform/tree.hpp"

namespace waybill::connectors {
namespace {

constexpr size_t longest_text = 900;
constexpr size_t longest_file_name = 200;

// Without `%` and `!`, by which some servers route to a further address.
bool is_local_part(Bytes text) {
  return !text.empty() && text.size() <= 64 && !text.starts_with('.') && !text.ends_with('.') &&
         !text.contains("..") && std::ranges::all_of(text, [](unsigned char code) {
           return code < 0x80 && (std::isalnum(code) != 0 ||
                                  Bytes(".#$&'*+-/=?^_`{|}~").contains(static_cast<char>(code)));
         });
}

std::string one_line(Bytes text, size_t size) {
  std::string line = to_valid_utf8(std::string(text));
  std::ranges::replace_if(line, [](unsigned char code) { return code < ' ' || code == 0x7f; }, ' ');
  return std::string(cut_between_characters(line, size));
}

// RFC 2047. Each word holds whole characters, and keeps its line within 76 columns.
std::string as_encoded_words(Bytes text) {
  std::string words;
  while (!text.empty()) {
    const Bytes piece = cut_between_characters(text, 39);
    words += fmt::format("{}=?UTF-8?B?{}?=", words.empty() ? "" : "\r\n ", to_base64(piece));
    text.remove_prefix(piece.size());
  }
  return words;
}

bool can_stay_plain(Bytes text) {
  return text.size() <= 66 && is_printable(text) && !text.contains("=?") &&
         text.find_first_of("\"\\") == Bytes::npos;
}

std::string spelled(const Mailbox& mailbox) {
  const std::string name = one_line(mailbox.name, longest_text);
  if (name.empty()) {
    return mailbox.address;
  }
  return fmt::format("{}\r\n <{}>",
                     can_stay_plain(name) ? '"' + name + '"' : as_encoded_words(name),
                     mailbox.address);
}

// RFC 2231, in numbered pieces of whole characters.
std::string file_name_parameter(Bytes given) {
  std::string name = one_line(given, longest_file_name);
  std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == '\\'; }, '_');
  if (can_stay_plain(name)) {
    return fmt::format(";\r\n filename=\"{}\"", name);
  }
  std::string text;
  Bytes rest = name;
  for (int number = 0; !rest.empty(); ++number) {
    const Bytes piece = cut_between_characters(rest, 18);
    text += fmt::format(";\r\n filename*{}*={}{}", number, number == 0 ? "UTF-8''" : "",
                        net::percent_encoded(piece));
    rest.remove_prefix(piece.size());
  }
  return text;
}

// Base64 for texts too, since no other encoding keeps every line ending as it is.
void write_part(const Letter::Part& part, bool is_attachment, std::string& out) {
  constexpr size_t bytes_in_line = 57;
  const Bytes type = part.content_type;
  const auto is = [&](Bytes start) {
    return std::ranges::equal(type.substr(0, start.size()), start, {},
                              [](unsigned char code) { return std::tolower(code); });
  };
  // MIME forbids encoding the two that hold further parts.
  const bool is_fit = type.contains('/') && is_printable(type) && type.size() < longest_text &&
                      !is("multipart/") && !is("message/");
  out += fmt::format("Content-Type: {}\r\n", is_fit ? type : "application/octet-stream");
  if (is_attachment) {
    out +=
        fmt::format("Content-Disposition: attachment{}\r\n", file_name_parameter(part.file_name));
  }
  out += "Content-Transfer-Encoding: base64\r\n\r\n";
  for (size_t at = 0; at < part.body.size(); at += bytes_in_line) {
    out.append(to_base64(part.body.substr(at, bytes_in_line))).append("\r\n");
  }
}

}  // namespace

Mailbox Mailbox::split(Bytes text) {
  text = trimmed(text);
  const size_t open = text.rfind('<');
  if (open == Bytes::npos || !text.ends_with('>')) {
    return {"", std::string(text)};
  }
  Bytes name = trimmed(text.substr(0, open));
  if (name.size() > 1 && name.starts_with('"') && name.ends_with('"')) {
    name = name.substr(1, name.size() - 2);
  }
  return {std::string(name), std::string(text.substr(open + 1, text.size() - open - 2))};
}

Result<Mailbox> Mailbox::make(Bytes name, Bytes address) {
  const size_t at = address.find('@');
  const Bytes domain = at != Bytes::npos ? address.substr(at + 1) : "";
  const auto url = net::Url::parse(fmt::format("http://{}", domain));
  if (!url || !is_local_part(address.substr(0, at)) ||
      domain.find_first_of("@:/?#[% \t\r\n") != Bytes::npos) {
    return fail(Errc::malformed, "'{}' is not one mail address", one_line(address, 100));
  }
  return Mailbox{std::string(name), fmt::format("{}@{}", address.substr(0, at), url->host)};
}

std::string write_letter(const Letter& letter) {
  // Base64 has no dash, so no line of a part can look like it.
  constexpr Bytes boundary = "=_waybill";
  const std::string subject = one_line(letter.subject, longest_text);
  std::string out =
      fmt::format("Date: {:%a, %d %b %Y %T} +0000\r\nFrom: {}\r\nTo: ",
                  fmt::gmtime(letter.date.time_since_epoch() / 1s), spelled(letter.from));
  for (const Mailbox& mailbox : letter.to) {
    out += (&mailbox != letter.to.data() ? ",\r\n " : "") + spelled(mailbox);
  }
  out += fmt::format(
      "\r\nSubject: {}\r\nMessage-ID: <{}{}>\r\n"
      "Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\n",
      can_stay_plain(subject) ? subject : as_encoded_words(subject), letter.id,
      letter.from.address.substr(letter.from.address.find('@')));
  if (!letter.attachment) {
    write_part(letter.text, false, out);
    return out;
  }
  out += fmt::format("Content-Type: multipart/mixed; boundary=\"{0}\"\r\n\r\n--{0}\r\n", boundary);
  write_part(letter.text, false, out);
  out += fmt::format("\r\n--{}\r\n", boundary);
  write_part(*letter.attachment, true, out);
  return out += fmt::format("\r\n--{}--\r\n", boundary);
}

}  // namespace waybill::connectors
