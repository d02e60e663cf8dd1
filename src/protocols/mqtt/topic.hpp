// Topics and filters, and the routing keys that they stand for. Any thread.
#pragma once

#include <optional>

#include "protocols/mqtt/packet.hpp"

namespace waybill::mqtt {

inline constexpr Bytes topic_exchange = "amq.topic";
// It bounds the depth of the topic matcher's tree. Mosquitto has the same limit.
inline constexpr size_t max_separators = 200;

// Between a topic and its routing key, either way: '/' and '.' change places.
void swap_separators(Bytes from, std::string& to);
std::string swap_separators(Bytes from);

// Whether a routing key, or a topic, can be sent as the name of a topic.
bool is_topic_name(Bytes text);
// For a topic that a client publishes to.
Checked<> check_topic(Bytes topic);
// It is the broker's to publish to.
bool is_reserved_topic(Bytes topic);

struct Filter {
  // The text must be a string.
  static Checked<Filter> parse(Bytes text);

  std::string keys;  // over routing keys, as in engine/key_filter.hpp
  Bytes group;       // of a shared subscription
};

// The widest pattern of a topic binding that a filter over keys needs.
std::string binding_key_of(Bytes filter);

}  // namespace waybill::mqtt
