// The events of a journey as the lines of a timeline, in words. One thread.
#pragma once

#include <string>
#include <vector>

#include "remote/values.hpp"

namespace waybill::remote {

struct Step {
  int64_t time_ms = 0;
  std::string words;
};

// With `fold`, a long run of tries in one queue keeps its first and its last, and one step stands
// for the rest. With `name_queues`, each step says which queue it happened in.
std::vector<Step> steps_of(std::span<const json::value* const> events, bool fold, bool name_queues);

// What an event did to the message, to follow "it was": "rejected by erp".
std::string deed_of(const json::value& event);

// The cause of an event or a recipient, if it has one: ", because the queue was purged".
std::string because(const json::value& item);

// Of an event or a recipient. Empty for an event that concerns the message as a whole.
std::string queue_of(const json::value& item);

// Of an event or a journey, without the dot that an empty routing key leaves at its end.
std::string address_of(const json::value& item);

// "250 ms", "2.5 s", "3 h 5 min".
std::string in_words(int64_t duration_ms);

}  // namespace waybill::remote
