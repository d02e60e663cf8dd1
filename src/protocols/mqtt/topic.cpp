#include "protocols/mqtt/topic.hpp"

#include <algorithm>

#include "engine/key_filter.hpp"
#include "protocols/mqtt/fields.hpp"

namespace waybill::mqtt {
namespace {

constexpr Bytes share_prefix = "$share/";

bool has_wildcard(Bytes text) {
  return text.contains('+') || text.contains('#');
}

bool is_too_deep(Bytes text) {
  return text.size() > max_separators &&
         static_cast<size_t>(std::ranges::count(text, '/')) > max_separators;
}

}  // namespace

void swap_separators(Bytes from, std::string& to) {
  static_assert(('.' ^ 1) == '/');
  to.resize(from.size());
  std::ranges::transform(from, to.begin(), [](char letter) {
    return static_cast<char>((letter | 1) == '/' ? letter ^ 1 : letter);
  });
}

std::string swap_separators(Bytes from) {
  std::string to;
  swap_separators(from, to);
  return to;
}

bool is_topic_name(Bytes text) {
  // Most topics have nothing up to '+' and nothing beyond ASCII, which one quick pass shows.
  uint8_t unusual = 0;
  for (const char letter : text) {
    unusual |= static_cast<uint8_t>(static_cast<int8_t>(letter) <= '+');
  }
  return !text.empty() && text.size() <= UINT16_MAX &&
         (unusual == 0 || (is_string(text) && !has_wildcard(text)));
}

Checked<> check_topic(Bytes topic) {
  if (!is_topic_name(topic)) {
    return is_string(topic) ? fault(Code::protocol_error, "a topic is empty or has a wildcard")
                            : fault(Code::malformed, "a topic is not UTF-8, or has a null");
  }
  if (is_too_deep(topic)) {
    return fault(Code::protocol_error, "a topic has more than 200 slashes");
  }
  return {};
}

// A Mosquitto bridge reports its state under $SYS, and gives up if that is refused.
bool is_reserved_topic(Bytes topic) {
  return topic.starts_with(share_prefix) ||
         (topic.starts_with("$SYS/") &&
          !engine::filter_matches("$SYS.broker.connection.+.state", swap_separators(topic)));
}

Checked<Filter> Filter::parse(Bytes text) {
  if (is_too_deep(text)) {
    return fault(Code::malformed, "a filter has more than 200 slashes");
  }
  Filter filter;
  if (text.starts_with(share_prefix)) {
    text.remove_prefix(share_prefix.size());
    filter.group = text.substr(0, text.find('/'));
    text.remove_prefix(std::min(filter.group.size() + 1, text.size()));
    if (filter.group.empty() || has_wildcard(filter.group)) {
      return fault(Code::malformed, "a shared subscription's name is empty or has a wildcard");
    }
  }
  filter.keys = swap_separators(text);
  for (size_t start = 0; start <= text.size();) {
    const Bytes word = engine::word_at(filter.keys, start);
    start += word.size() + 1;
    if (text.empty() ||
        (has_wildcard(word) && word != "+" && (word != "#" || start <= text.size()))) {
      return fault(Code::malformed, "a filter is empty, or has a wildcard in a wrong place");
    }
  }
  return filter;
}

std::string binding_key_of(Bytes filter) {
  std::string key(filter);
  std::ranges::replace(key, '+', '*');
  return key;
}

}  // namespace waybill::mqtt
