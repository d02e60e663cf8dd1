#include "base/log.hpp"

#include <array>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.hpp"

namespace waybill {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("waybill", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %l: %v");
    return made;
  }();
  return instance;
}

spdlog::level::level_enum translate(LogLevel level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err, spdlog::level::off};
  return levels.at(std::to_underlying(level));
}

}  // namespace

void set_log_level(LogLevel level) {
  logger().set_level(translate(level));
}

void write_log(LogLevel level, fmt::string_view format, fmt::format_args args) {
  if (logger().should_log(translate(level))) {
    logger().log(translate(level), escape_controls(fmt::vformat(format, args)));
  }
}

}  // namespace waybill
