// Sizes and times as people type them: "16MiB", "1.5 GB", "30s", "2027-01-02". Any thread.
#pragma once

#include "base/clock.hpp"
#include "base/error.hpp"

namespace waybill {

Result<uint64_t> parse_size(std::string_view text);
Result<Duration> parse_duration(std::string_view text);
// Milliseconds since 1970, or ISO 8601 from the day down. With no offset it is UTC.
Result<Time> parse_time(std::string_view text);

// In the largest unit that it fills: "16 MiB", "1.5 GiB".
std::string format_size(uint64_t bytes);

}  // namespace waybill
