#include "trace/log_line.hpp"

#include <algorithm>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "message/identity.hpp"
#include "trace/addresses.hpp"

namespace waybill::trace {
namespace {

bool is_plain(char letter) {
  return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
}

// JSON allows the last three as they are, but some readers end a line at them.
void put_escaped(Buffer& out, Bytes text) {
  constexpr std::array<std::pair<Bytes, Bytes>, 8> escapes{{{"\"", R"(\")"},
                                                            {"\\", R"(\\)"},
                                                            {"\n", R"(\n)"},
                                                            {"\r", R"(\r)"},
                                                            {"\t", R"(\t)"},
                                                            {"\u0085", "\\u0085"},
                                                            {"\u2028", "\\u2028"},
                                                            {"\u2029", "\\u2029"}}};
  while (!text.empty()) {
    const auto* escape = std::ranges::find_if(
        escapes, [&](const auto& pair) { return text.starts_with(pair.first); });
    const auto code = static_cast<uint8_t>(text[0]);
    if (escape != escapes.end()) {
      out.append(escape->second);
    } else if (code < ' ' || code == 0x7f) {
      out.append(fmt::format("\\u{:04x}", code));
    } else {
      out.append_value(code);
    }
    text.remove_prefix(escape != escapes.end() ? escape->first.size() : 1);
  }
}

// The inside of a JSON string.
void put_text(Buffer& out, Bytes whole) {
  const Bytes text = cut_between_characters(whole, most_logged_bytes);
  if (std::ranges::all_of(text, is_plain)) [[likely]] {
    out.append(text);
  } else {
    put_escaped(out, to_valid_utf8(std::string(text)));
  }
  if (text.size() < whole.size()) {
    out.append("…");
  }
}

void put_value(Buffer& out, const Field& field) {
  if (field.is_text()) {
    put_text(out, without_secret(field.value));
  } else {
    put_text(out, without_secret(text_of(field)));
  }
}

// `key` has its punctuation, as in `,"user":`.
void put_string(Buffer& out, Bytes key, Bytes text) {
  out.append(key);
  out.append_value('"');
  put_text(out, text);
  out.append_value('"');
}

void put_number(Buffer& out, Bytes key, uint64_t number) {
  constexpr size_t most_digits = 20;
  out.append(key);
  char* digits = out.reserve(most_digits);
  out.commit(std::to_chars(digits, digits + most_digits, number).ptr);
}

void put_news(Buffer& out, const News& news) {
  put_string(out, R"(,"address":)", without_secret(news.address));
  if (news.user) {
    put_string(out, R"(,"user":)", *news.user);
  }
  if (!news.other_node.empty()) {
    put_string(out, R"(,"distributionAddress":)", news.other_node);
  }
  if (news.attempt != 0) {
    put_number(out, R"(,"attempt":)", news.attempt);
  }
  if (!news.cause.empty()) {
    put_string(out, R"(,"cause":)", news.cause);
  }
  if (news.due != Time()) {
    put_number(out, R"(,"dueAt":)", milliseconds_of(news.due));
  }
  if (news.count != 0) {
    put_number(out, R"(,"count":)", news.count);
  }
}

void put_ending(Buffer& out, Time now) {
  put_number(out, R"(,"timestamp":)", milliseconds_of(now));
  out.append("}\n");
}

}  // namespace

LineFormat::LineFormat(const Broker& broker, Settings settings) : settings_(std::move(settings)) {
  put_string(constants_, R"(","brokerHost":)", broker.host);
  put_string(constants_, R"(,"brokerId":)", broker.id);
  constants_.append(R"(,"msgIdHeaderNames":[)");
  Bytes separator;
  for (const std::string& name : settings_.id_headers) {
    put_string(constants_, std::exchange(separator, ","), name);
  }
  constants_.append("]");
}

void LineFormat::write(Buffer& out, const News& news, const Subject& subject, Time now) const {
  put_opening(out, news);
  put_headers(out, subject);
  put_news(out, news);
  put_identity(out, subject);
  put_ending(out, now);
}

void LineFormat::write(Buffer& out, const News& news, const Note& note, Time now) const {
  put_opening(out, news);
  out.append(note.headers);
  put_news(out, news);
  out.append(note.identity);
  put_ending(out, now);
}

void LineFormat::take_note(Note& note, const Subject& subject) {
  scratch_.clear();
  put_headers(scratch_, subject);
  note.headers = scratch_.view();
  scratch_.clear();
  put_identity(scratch_, subject);
  note.identity = scratch_.view();
}

void LineFormat::put_opening(Buffer& out, const News& news) const {
  out.append(R"({"text":")");
  out.append(news.text);
  out.append(constants_.view());
}

void LineFormat::put_headers(Buffer& out, const Subject& subject) const {
  out.append(R"(,"headers":[)");
  Bytes opening = "\"";
  for (const std::string& name : settings_.logged_headers) {
    if (const auto header = subject.properties.headers().find(name)) {
      out.append(std::exchange(opening, ",\""));
      put_text(out, name);
      out.append_value('=');
      put_value(out, *header);
      out.append_value('"');
    }
  }
  out.append_value(']');
}

void LineFormat::put_identity(Buffer& out, const Subject& subject) const {
  const Identity identity(subject.properties, settings_.id_headers);
  const Bytes id = identity.ids[0].empty() ? identity.ids[1] : identity.ids[0];
  put_string(out, R"(,"msgId":)", id.empty() ? "UNDEFINED" : without_secret(id));
  put_number(out, R"(,"artemisMsgId":)", std::to_underlying(subject.origin));
  put_number(out, R"(,"msgBodyBytesSize":)", subject.body_size);
  out.append(R"(,"durable":")");
  if (const Field header = subject.properties.headers()[settings_.durable_header];
      !header.is_void()) {
    put_value(out, header);
  } else {
    out.append(subject.properties.persistent() ? "true" : "false");
  }
  out.append_value('"');
}

}  // namespace waybill::trace
