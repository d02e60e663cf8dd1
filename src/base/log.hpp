// The program's log, on standard error. Any thread. A line stays one line whatever it quotes.
#pragma once

#include <cstdint>
#include <string_view>

#include <fmt/core.h>

namespace waybill {

enum class LogLevel : uint8_t { debug, info, warning, error, off };

void set_log_level(LogLevel level);
void write_log(LogLevel level, fmt::string_view format, fmt::format_args args);

template <typename... Args>
void log_debug(fmt::format_string<Args...> format, Args&&... args) {
  write_log(LogLevel::debug, format, fmt::make_format_args(args...));
}

template <typename... Args>
void log_info(fmt::format_string<Args...> format, Args&&... args) {
  write_log(LogLevel::info, format, fmt::make_format_args(args...));
}

template <typename... Args>
void log_warning(fmt::format_string<Args...> format, Args&&... args) {
  write_log(LogLevel::warning, format, fmt::make_format_args(args...));
}

template <typename... Args>
void log_error(fmt::format_string<Args...> format, Args&&... args) {
  write_log(LogLevel::error, format, fmt::make_format_args(args...));
}

}  // namespace waybill
