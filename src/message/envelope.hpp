// The headers of the bus's envelope, as they are stored. An installation's own prefix replaces this
// one only on the way in and out. Any thread.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.hpp"

namespace waybill::envelope {

inline constexpr Bytes prefix = "x-gmt-";

inline constexpr Bytes data_type = "x-gmt-data-type";
inline constexpr Bytes data_action = "x-gmt-data-action";
inline constexpr Bytes message_id = "x-gmt-message-id";
inline constexpr Bytes source = "x-gmt-source";
inline constexpr Bytes destination = "x-gmt-destination";
inline constexpr Bytes route = "x-gmt-route";
inline constexpr Bytes priority = "x-gmt-priority";
inline constexpr Bytes timestamp = "x-gmt-timestamp";
inline constexpr Bytes expires = "x-gmt-expires";
inline constexpr Bytes object_id = "x-gmt-object-id";
inline constexpr Bytes version = "x-gmt-version";
inline constexpr Bytes correlation_id = "x-gmt-correlation-id";
inline constexpr Bytes file = "x-gmt-file";

// Of a part that a route has split off: "2/5", and the id of the whole.
inline constexpr Bytes part = "x-gmt-part";
inline constexpr Bytes part_of = "x-gmt-part-of";

inline constexpr Bytes error_code = "x-gmt-error-code";
inline constexpr Bytes error_message = "x-gmt-error-message";  // UTF-8 in Base64
inline constexpr Bytes error_retry = "x-gmt-error-retry";
inline constexpr Bytes error_recipient = "x-gmt-error-recipient";

// These are never stored.
inline constexpr Bytes receipt = "x-gmt-receipt";
inline constexpr Bytes duplicate = "x-gmt-duplicate";
inline constexpr Bytes attempt = "x-gmt-attempt";

inline constexpr uint8_t default_priority = 4;
inline constexpr uint8_t highest_priority = 9;

// What follows the prefix in a header's name. JMS allows no hyphen in a name, so one may be spelled
// with underscores throughout, as x_gmt_data_type is, and gives "data-type" too.
std::optional<std::string> field_of(Bytes name, Bytes its_prefix);

}  // namespace waybill::envelope
