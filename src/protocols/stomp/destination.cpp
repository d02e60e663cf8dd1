#include "protocols/stomp/destination.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace waybill::stomp {
namespace {

using Kind = Destination::Kind;

constexpr Bytes topic_exchange = "amq.topic";
constexpr Bytes reply_queue_prefix = "/reply-queue/";
constexpr Bytes escaped_slash = "%2F";

struct Prefix {
  Bytes text;
  Kind kind;
};

constexpr std::array prefixes{
    Prefix{"/queue/", Kind::queue},
    Prefix{"/topic/", Kind::topic},
    Prefix{"/exchange/", Kind::exchange},
    Prefix{"/amq/queue/", Kind::known_queue},
    Prefix{reply_queue_prefix, Kind::known_queue},
};

const Prefix* find_prefix(Bytes text) {
  const auto* found = std::ranges::find_if(
      prefixes, [&](const Prefix& prefix) { return text.starts_with(prefix.text); });
  return found != prefixes.end() ? found : nullptr;
}

void append_replacing(std::string& to, Bytes text, Bytes old, Bytes fresh) {
  for (size_t at = text.find(old); at != Bytes::npos; at = text.find(old)) {
    to.append(text.substr(0, at)).append(fresh);
    text.remove_prefix(at + old.size());
  }
  to.append(text);
}

void assign_unescaped(std::string& to, Bytes text) {
  to.clear();
  append_replacing(to, text, escaped_slash, "/");
}

void append_escaped(std::string& to, Bytes name) {
  append_replacing(to, name, "/", escaped_slash);
}

std::unexpected<Error> invalid(Bytes text, Bytes why) {
  return fail(Errc::command_invalid, "'{}' is not a valid destination: {}",
              cut_between_characters(text, 300), why);
}

}  // namespace

Result<> Destination::parse(Bytes text, Bytes type) {
  if (!type.empty() && type != "ANYCAST" && type != multicast) {
    return invalid(text, "its type must be ANYCAST or MULTICAST");
  }
  if (text.starts_with(temp_queue_prefix)) {
    return invalid(text, "a temporary queue can only be named in reply-to");
  }
  const Prefix* prefix = find_prefix(text);
  is_bare = prefix == nullptr;
  if (is_bare && type.empty() && text.starts_with('/')) {
    return invalid(text, "use /queue/, /topic/, /exchange/, /amq/queue/ or /reply-queue/");
  }
  const Kind bare_kind = type == multicast ? Kind::topic : Kind::queue;
  kind = is_bare ? bare_kind : prefix->kind;
  Bytes name = is_bare ? text : text.substr(prefix->text.size());
  if (name.empty() || (kind == Kind::exchange && name.starts_with('/'))) {
    return invalid(text, "its name is empty");
  }
  exchange = kind == Kind::topic ? topic_exchange : Bytes();
  if (kind == Kind::exchange) {
    const size_t slash = name.find('/');
    assign_unescaped(exchange, name.substr(0, slash));
    name = slash == Bytes::npos ? Bytes() : name.substr(slash + 1);
  }
  if (!is_bare && prefix->text == reply_queue_prefix) {
    key = name;  // as it stood in reply_to
  } else {
    assign_unescaped(key, name);
  }
  if (exchange.size() > UINT8_MAX || key.size() > UINT8_MAX) {
    return invalid(text, "a name or key is longer than 255 bytes");
  }
  return {};
}

void Destination::spell(std::string& to, Bytes sent_exchange, Bytes sent_key) const {
  if (!sent_key.empty() && is_bare && sent_exchange == exchange) {
    to = sent_key;
    return;
  }
  if (!sent_key.empty() && (sent_exchange.empty() || sent_exchange == topic_exchange)) {
    to = Bytes(sent_exchange.empty() ? "/queue/" : "/topic/");
  } else {
    to = Bytes("/exchange/");
    append_escaped(to, sent_exchange);
    to.append(sent_key.empty() ? 0 : 1, '/');
  }
  append_escaped(to, sent_key);
}

std::string reply_destination(Bytes reply_to) {
  return std::string(find_prefix(reply_to) != nullptr ? "" : reply_queue_prefix).append(reply_to);
}

}  // namespace waybill::stomp
