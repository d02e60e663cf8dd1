// What the program's log looks like, and who gets a copy. Any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace waybill {

enum class LogFormat : uint8_t { text, json };

struct LogOutput {
  LogFormat format = LogFormat::text;
  std::string host;
  // It gets each line as JSON with a line feed, one call at a time, and must not log.
  std::function<void(std::string_view)> copy_to;
};

// Once it has returned, the former `copy_to` is not called again.
void set_log_output(LogOutput output);

}  // namespace waybill
