// The broker's own notes on a message, by name. Any thread.
#pragma once

#include "base/ids.hpp"
#include "message/message.hpp"

namespace waybill {

namespace annotation {
inline constexpr Bytes blind_copies = "bcc";    // the BCC header, which consumers must not see
inline constexpr Bytes dead_lettered = "died";  // so its x-death header is the broker's own
inline constexpr Bytes origin = "origin";       // the id that it arrived under
inline constexpr Bytes retries = "retries";     // how many have been scheduled in this queue
inline constexpr Bytes cause = "cause";         // of its retry or its parking, for an operator
inline constexpr Bytes since = "since";         // when that was, in milliseconds
inline constexpr Bytes expires = "expires";     // when it would have, but for its retry
inline constexpr Bytes filter_keys = "keys";    // under which the duplicate filter knows it
inline constexpr Bytes unless_outdated = "if-newest";  // it was replayed with no override
inline constexpr Bytes grouped = "grouped";            // so deliveries need not search its headers
inline constexpr Bytes legs = "legs";  // of the bus's routes, if not only that of its queue
// The filter's keys of the failure that it tells of.
inline constexpr Bytes withdrawn = "withdrawn";
// A key that is too long for a message. The routing key is then as much of it as fits.
inline constexpr Bytes long_key = "long-key";
// It has been sent to its journal more than once. A run that was lost may have delivered it before
// it could store it, so it counts as redelivered.
inline constexpr Bytes resent = "resent";
}  // namespace annotation

// The id of its journey. `id` is the one that it is stored under.
inline MessageId origin_of(const Message& message, MessageId id) {
  const int64_t origin = message.annotations.integer(annotation::origin);
  return origin != 0 ? MessageId{static_cast<uint64_t>(origin)} : id;
}

}  // namespace waybill
