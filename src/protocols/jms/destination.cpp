#include "protocols/jms/destination.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.hpp"

namespace waybill::jms {
namespace {

using Kind = Destination::Kind;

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

// ActiveMQ's: Consumer.NAME.VirtualTopic.REST is filled from VirtualTopic.REST.
Bytes virtual_topic_of(Bytes queue) {
  constexpr Bytes consumer = "Consumer.";
  const size_t dot = queue.starts_with(consumer) ? queue.find('.', consumer.size()) : Bytes::npos;
  const Bytes topic = dot != Bytes::npos ? queue.substr(dot + 1) : Bytes();
  return topic.starts_with("VirtualTopic.") ? topic : Bytes();
}

}  // namespace

Result<Destination> Destination::named(Type type, Bytes name) {
  constexpr std::array<Bytes, 4> schemes{"queue://", "topic://", "temp-queue://", "temp-topic://"};
  const Bytes text = name;
  Destination made;
  if (find_prefix(name) != nullptr) {
    WAYBILL_TRY(made.parse(name, {}));
    return made;
  }
  if (const auto* scheme =
          std::ranges::find_if(schemes, [&](Bytes each) { return name.starts_with(each); });
      scheme != schemes.end()) {
    type = static_cast<Type>(scheme - schemes.begin());
    name.remove_prefix(scheme->size());
  }
  const bool is_temporary = type >= Type::temporary_queue;
  if (const size_t gap = name.find("::"); gap != Bytes::npos && !is_temporary) {
    const Bytes address = name.substr(0, gap);
    name.remove_prefix(gap + 2);
    made.feed = address != name ? address : Bytes();
    type = Type::queue;
  }
  if (is_temporary && !name.starts_with(temporary_prefix)) {
    made.key = temporary_prefix;
  }
  made.key += name;
  if (name.empty() || std::max(made.key.size(), made.feed.size()) > UINT8_MAX) {
    return invalid(text, name.empty() ? "its name is empty" : "it is longer than 255 bytes");
  }
  if (type == Type::topic || type == Type::temporary_topic) {
    made.kind = Kind::topic;
    made.exchange = topic_exchange;
  } else if (made.key.starts_with("amq.")) {  // which no client may declare
    made.kind = Kind::known_queue;
  } else if (made.feed.empty()) {
    made.feed = virtual_topic_of(name);
  }
  return made;
}

Result<std::vector<Destination>> Destination::all_named(Type type, Bytes names) {
  std::vector<Destination> all;
  for (const auto part : std::views::split(names, ',')) {
    Bytes name(part);
    name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
    if (name.empty()) {
      continue;
    }
    auto one = named(type, name.substr(0, name.find_last_not_of(' ') + 1));
    WAYBILL_TRY(one);
    if (std::ranges::count(all, *one) == 0) {
      all.push_back(std::move(*one));
    }
    if (all.size() > most_in_composite) {
      return invalid(names, fmt::format("it has more than {} parts", most_in_composite));
    }
  }
  if (all.empty()) {
    return invalid(names, "its name is empty");
  }
  return all;
}

Destination Destination::of(const Message& message) {
  const Kind routed = message.exchange == topic_exchange ? Kind::topic : Kind::exchange;
  return {.kind = message.exchange.empty() ? Kind::queue : routed,
          .exchange = std::string(message.exchange),
          .key = std::string(message.routing_key)};
}

Destination::Type Destination::type() const {
  if (kind == Kind::topic) {
    return is_temporary() ? Type::temporary_topic : Type::topic;
  }
  return is_temporary() ? Type::temporary_queue : Type::queue;
}

std::string Destination::name() const {
  if (kind != Kind::exchange) {
    return key.substr(is_temporary() ? temporary_prefix.size() : 0);
  }
  std::string path;
  Destination().spell(path, exchange, key);
  return path;
}

std::string Destination::pattern() const {
  const bool is_open_ended = kind == Kind::topic && (key == ">" || key.ends_with(".>"));
  return is_open_ended ? key.substr(0, key.size() - 1) + '#' : key;
}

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
  feed = kind == Kind::queue ? virtual_topic_of(key) : Bytes();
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

}  // namespace waybill::jms
