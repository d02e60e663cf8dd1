#include "trace/addresses.hpp"

#include <algorithm>
#include <optional>

namespace waybill::trace {
namespace {

constexpr Bytes reply_address = "amq.rabbitmq.reply-to";

// As in a topic exchange, the empty text has no words, but `a..b` has an empty one.
class Words {
 public:
  explicit Words(Bytes text) : rest_(text), at_end_(text.empty()) {}

  bool at_end() const { return at_end_; }
  Bytes take() {
    const size_t dot = rest_.find('.');
    const Bytes word = rest_.substr(0, dot);
    at_end_ = dot == Bytes::npos;
    rest_.remove_prefix(at_end_ ? rest_.size() : dot + 1);
    return word;
  }

 private:
  Bytes rest_;
  bool at_end_;
};

bool is_internal(Bytes address) {
  return address == "activemq.management" || address == "activemq.notifications" ||
         address.starts_with("$.artemis.internal.") || address.starts_with("notif.") ||
         address == "aliveness-test" || address.starts_with(reply_address);
}

}  // namespace

// Only the latest `#` ever needs to take another word, so the cost is at most the product of the
// two lengths.
bool matches(Bytes pattern, Bytes address) {
  struct Place {
    Words wanted;
    Words given;
  };
  Place at{Words(pattern), Words(address)};
  std::optional<Place> after_any;
  while (!at.wanted.at_end() || !at.given.at_end()) {
    if (!at.wanted.at_end()) {
      const Bytes word = at.wanted.take();
      if (word == "#") {
        after_any = at;
        continue;
      }
      if (!at.given.at_end() && (at.given.take() == word || word == "*")) {
        continue;
      }
    }
    if (!after_any || after_any->given.at_end()) {
      return false;
    }
    after_any->given.take();
    at = *after_any;
  }
  return true;
}

Bytes without_secret(Bytes text) {
  const size_t start = text.find(reply_address);
  return start == Bytes::npos ? text : text.substr(0, start + reply_address.size());
}

bool AddressFilter::passes(Bytes address) const {
  const bool internal = is_internal(address);
  const auto bars = [&](Bytes pattern) { return matches(pattern, address); };
  const auto admits = [&](Bytes pattern) {
    return (!internal || is_internal(pattern)) && matches(pattern, address);
  };
  return (white_.empty() ? !internal : std::ranges::any_of(white_, admits)) &&
         std::ranges::none_of(black_, bars);
}

}  // namespace waybill::trace
