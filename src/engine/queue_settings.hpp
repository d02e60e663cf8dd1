// What a queue's arguments ask for. Any thread.
#pragma once

#include "base/clock.hpp"
#include "base/error.hpp"
#include "engine/binding.hpp"

namespace waybill::engine {

enum class Overflow : uint8_t { drop_head, reject_publish, reject_publish_dlx };

enum class Deduplicate : uint8_t { no, by_id, by_content };

// From the arguments of a queue or an exchange.
Deduplicate deduplication_in(Table arguments);

struct QueueSettings {
  // The arguments must have passed check_queue_arguments().
  static QueueSettings from(Table arguments);

  uint64_t max_length = UINT64_MAX;
  uint64_t max_bytes = UINT64_MAX;
  std::optional<Duration> message_ttl;
  Overflow overflow = Overflow::drop_head;
  uint8_t max_priority = 0;
  bool single_active_consumer = false;
  bool ingress_timestamp = false;
  Deduplicate deduplicate = Deduplicate::no;
  std::optional<Duration> consumer_timeout;
  std::optional<Duration> expires;
  std::optional<std::string> dead_letter_exchange;
  std::optional<std::string> dead_letter_routing_key;
  std::optional<std::string> retry_policy;
  std::string last_value_key;  // a header
};

// `subject` is the queue as errors name it. Unknown arguments are let be.
Result<> check_queue_arguments(Table arguments, Bytes subject);
// For definitions: these two say in plain words what the others say in RabbitMQ's.
Result<> check_queue_value(const Field& argument, Bytes spelling);
Result<> check_text_value(Table arguments, Bytes argument);
Result<> check_consumer_arguments(Table arguments, Bytes subject);
// That of a consumer or a binding, which is blank if it has none.
Result<Selector> selector_in(Table arguments, Bytes envelope_prefix);
Result<> check_exchange_arguments(Bytes type, Table arguments, Bytes subject);

Result<> check_same_queue_arguments(const Destination& queue, Table current, Table received);

}  // namespace waybill::engine
