// The names by which the log and journeys speak of events. Any thread.
#pragma once

#include <string>

#include "trace/event.hpp"

namespace waybill::trace {

namespace text {
// Those of ActiveMQ Artemis installations, on which dashboards depend.
inline constexpr Bytes arrived = "MESSAGE_ARRIVED_AT_THE_SERVER";
inline constexpr Bytes left = "MESSAGE_LEFT_THE_SERVER";
inline constexpr Bytes distributed = "MESSAGE_LEFT_THE_SERVER_DURING_DISTRIBUTION";
inline constexpr Bytes expired = "MESSAGE_ARRIVED_AT_THE_EXPIRED_QUEUE";
inline constexpr Bytes dead_lettered = "MESSAGE_ARRIVED_AT_THE_DEAD_LETTER_QUEUE";
inline constexpr Bytes deleted_or_moved = "MESSAGE_DELETED_OR_MOVED";
inline constexpr Bytes scaled_down = "MESSAGE_SCALED_DOWN";

// Waybill's own.
inline constexpr Bytes acknowledged = "MESSAGE_ACKNOWLEDGED";
inline constexpr Bytes rejected = "MESSAGE_REJECTED";
inline constexpr Bytes requeued = "MESSAGE_REQUEUED";
inline constexpr Bytes timed_out = "MESSAGE_TIMED_OUT";
inline constexpr Bytes retry_scheduled = "MESSAGE_RETRY_SCHEDULED";
inline constexpr Bytes delayed = "MESSAGE_DELAYED";  // follows an arrival in Part::delayed
inline constexpr Bytes came_due = "MESSAGE_CAME_DUE";
inline constexpr Bytes unroutable = "MESSAGE_UNROUTABLE";  // follows an arrival in no queue
inline constexpr Bytes refused = "MESSAGE_REFUSED";
inline constexpr Bytes duplicate = "MESSAGE_DUPLICATE";
inline constexpr Bytes overflowed = "MESSAGE_DROPPED_BY_LENGTH_LIMIT";
inline constexpr Bytes discarded = "MESSAGE_DISCARDED";
inline constexpr Bytes replayed = "MESSAGE_REPLAYED";
inline constexpr Bytes edited = "MESSAGE_EDITED";
inline constexpr Bytes transformed = "MESSAGE_TRANSFORMED";
inline constexpr Bytes postponed = "MESSAGE_RECIPIENT_UNREACHABLE";
inline constexpr Bytes lost = "MESSAGE_LOST";
inline constexpr Bytes arrived_at_adapter = "MESSAGE_ARRIVED_AT_THE_ADAPTER";  // its source's
inline constexpr Bytes stored_at_adapter = "MESSAGE_STORED_AT_THE_ADAPTER";    // its recipient's
inline constexpr Bytes delivered_by_adapter = "MESSAGE_DELIVERED_BY_THE_ADAPTER";
}  // namespace text

// The address of a message that expired with nowhere to go.
inline constexpr Bytes no_expiry_address = "UNDEFINED_EXPIRY_ADDRESS";

// Why a route's steps made nothing of a message.
inline constexpr Bytes filtered_out = "filtered out by its route";

struct Wording {
  Bytes text;             // empty for `shed` and `started`, which are nobody's news
  bool standard = false;  // one of Artemis's, which the log always has
};

// For `relayed`, it is the step that has one.
Wording wording_of(EventKind kind, Reason reason);
Wording wording_of(Relay::Step step);

// The one of the above that is spelled so, which outlives `spelled`. Empty if there is none.
Bytes find_text(Bytes spelled);

// The routing key for the default exchange; otherwise the exchange, a dot and the routing key.
std::string address_of(Bytes exchange, Bytes routing_key);

}  // namespace waybill::trace
