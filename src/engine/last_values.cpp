#include "engine/last_values.hpp"

#include <xxhash.h>

#include "engine/screening.hpp"
#include "message/identity.hpp"

namespace waybill::engine {

bool LastValues::catch_up() {
  // More than a queue's slice, since it must outrun the publishers.
  constexpr size_t most_at_once = 16384;
  for (size_t count = 0; count < most_at_once; ++count) {
    const storage::Scan::Sight sight = scan_.look();
    if (sight.state != storage::Scan::State::found) {
      return sight.state == storage::Scan::State::ended;
    }
    if (!sight.message.empty() && !take_in(sight.entry, Message::decode(sight.message))) {
      return false;
    }
    scan_.pass(sight.entry);
    if (latest_.size() > size_to_tidy_at_) {
      forget_departed();
    }
  }
  queue_.activate();
  return false;
}

bool LastValues::take_in(const storage::Entry& entry, const Message& message) {
  Properties properties;
  ensure(properties.decode(message.properties));
  const Field header = properties.headers()[header_];
  if (header.is_void()) {
    return true;
  }
  const std::string value = text_of(header);
  const XXH128_hash_t hash = XXH3_128bits(value.data(), value.size());
  const Latest seen{entry.id, static_cast<uint8_t>(entry.priority),
                    message.annotations.find(annotation::retries).has_value()};
  Latest& known = latest_.try_emplace({hash.high64, hash.low64}, seen).first->second;
  if (known.id == seen.id) {
    return true;
  }
  bool is_newer = std::pair(!seen.is_retry, seen.id) > std::pair(!known.is_retry, known.id);
  if (!is_newer && seen.is_retry) {  // the one that is known may be its own earlier attempt
    const auto [waiting, is_cold] = queue_.index().find(known.priority, known.id);
    if (is_cold) {
      return false;
    }
    is_newer = waiting == nullptr;
  }
  const Latest& older = is_newer ? known : seen;
  if (queue_.index().find(older.priority, older.id).is_cold) {
    return false;
  }
  if (const auto superseded = queue_.index().extract(older.priority, older.id)) {
    queue_.drop_superseded(*superseded);
  }
  known = is_newer ? seen : known;
  return true;
}

void LastValues::forget_departed() {
  constexpr size_t slack = 1024;
  erase_if(latest_, [&](const auto& item) {
    return !queue_.index().may_have(item.second.priority, item.second.id);
  });
  size_to_tidy_at_ = (2 * latest_.size()) + slack;
}

}  // namespace waybill::engine
