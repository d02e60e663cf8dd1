// A message on its way into queues, with what routing needs of its properties. Any thread.
#pragma once

#include <boost/container/small_vector.hpp>

#include "base/error.hpp"
#include "engine/standing.hpp"
#include "message/annotations.hpp"
#include "message/properties.hpp"

namespace waybill::engine {

class Destination;
class Queue;

using Targets = boost::container::small_vector<Queue*, 4>;

// Ten years, as in RabbitMQ.
inline constexpr int64_t max_ttl_ms = 315'360'000'000;

// The headers by which a publisher asks for more than routing.
namespace instruction {
inline constexpr Bytes delay = "x-delay";
inline constexpr Bytes scheduled = "_AMQ_SCHED_DELIVERY";
inline constexpr Bytes scheduled_delay = "AMQ_SCHEDULED_DELAY";
inline constexpr Bytes scheduled_repeat = "AMQ_SCHEDULED_REPEAT";
inline constexpr Bytes scheduled_cron = "AMQ_SCHEDULED_CRON";
inline constexpr Bytes duplicate_id = "_AMQ_DUPL_ID";
inline constexpr Bytes deduplication = "x-deduplication-header";
}  // namespace instruction

// A protocol may mark each of its messages with one byte under a name of one letter. No annotation
// that the engine acts on is as short, so such a message needs no search.
inline constexpr size_t mark_size = 4;
inline bool has_engine_annotations(const Message& message) {
  return message.annotations.bytes().size() > mark_size;
}

inline Bytes whole_key(const Message& message) {
  if (message.routing_key.size() < UINT8_MAX - 3) [[likely]] {
    return message.routing_key;
  }
  const Bytes key = message.annotations.text(annotation::long_key);
  return key.starts_with(message.routing_key) ? key : message.routing_key;  // or it was readdressed
}

class Publication {
 public:
  Publication() = default;
  // Of a message that has been taken before.
  explicit Publication(const Message& message) { ensure(take(message).has_value()); }
  Publication(const Publication&) = delete;

  // Checks the message's properties, and moves a BCC header to its annotations.
  Result<> take(const Message& message);
  // The message gets its own copy of these.
  void replace_properties(const Properties& changed);
  void annotate(Bytes name, Bytes value);
  void replace_routing_key(Bytes key);

  const Message& message() const { return message_; }
  const Properties& properties() const { return properties_; }
  const std::optional<Duration>& ttl() const { return ttl_; }
  const Standing& standing() const {
    return standing_ ? *standing_ : standing_.emplace(Standing::of(properties_));
  }
  bool has_instructions() const { return has_instructions_; }
  bool has_more_keys() const { return has_long_key_ || !copies_.empty() || !blind_copies_.empty(); }

  // The routing key, and those of CC and BCC.
  template <typename Visit>
  void for_each_key(Visit visit) const {
    visit(whole_key(message_));
    if (has_more_keys()) [[unlikely]] {
      for (const Array& keys : {copies_, blind_copies_}) {
        for (const Field& key : keys) {
          if (key.is_text()) {
            visit(key.value);
          }
        }
      }
    }
  }

  // Its sender says these, and take() leaves them be.
  const Destination* sender = nullptr;  // the queue of the session that it comes from
  bool expendable = false;              // nobody is told that it is safe
  bool all_or_none = false;   // a refusal makes its sender repeat it, so no queue may take it then
  bool goes_ahead = false;    // of all that wait in a queue without priorities
  bool is_first_hop = false;  // the duplicate filter applies, whoever asks for it
  bool is_relayed = false;    // by an adapter, so its headers have their stored names

  // Whose it is, while a session routes it.
  uint64_t client_key = 0;
  Bytes client_name;

 private:
  void replace_annotations(const TableWriter& changed);
  Result<> take_headers();
  Result<> take_expiration();

  Message message_;
  Properties properties_;
  std::optional<Duration> ttl_;
  mutable std::optional<Standing> standing_;
  bool has_instructions_ = false;
  bool has_long_key_ = false;
  Array copies_;
  Array blind_copies_;
  std::string own_key_;
  std::string own_properties_;
  std::string own_annotations_;
};

}  // namespace waybill::engine
