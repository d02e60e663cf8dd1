#include "base/log.hpp"

#include <array>
#include <mutex>
#include <utility>

#include <fmt/chrono.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/clock.hpp"
#include "base/encodings.hpp"
#include "base/log_output.hpp"
#include "base/text.hpp"

namespace waybill {
namespace {

constexpr const char* text_pattern = "%Y-%m-%dT%H:%M:%S.%e%z %l: %v";
// Log systems refuse a field of 32 KiB.
constexpr size_t longest_json_message = 8 * kib;

struct ProgramLog {
  ProgramLog() { logger.set_pattern(text_pattern); }

  spdlog::logger logger{"waybill", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::mutex mutex;
  LogOutput output;
};

ProgramLog& program_log() {
  static ProgramLog instance;
  return instance;
}

spdlog::level::level_enum translate(LogLevel level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err, spdlog::level::off};
  return levels.at(std::to_underlying(level));
}

// Of a text without control characters.
std::string as_json_string(Bytes whole) {
  const Bytes text = cut_between_characters(whole, longest_json_message);
  std::string quoted = "\"";
  for (const char letter : to_valid_utf8(std::string(text))) {
    quoted.append(letter == '"' || letter == '\\' ? 1 : 0, '\\').push_back(letter);
  }
  return quoted.append(text.size() < whole.size() ? "…\"" : "\"");
}

std::string json_line(LogLevel level, Bytes host, Bytes text) {
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  const int64_t ms = milliseconds_of(now);
  return fmt::format(
      R"({{"@timestamp":"{:%FT%T}.{:03}Z","level":"{}","brokerHost":{},"message":{}}})",
      fmt::gmtime(ms / 1000), ms % 1000, spdlog::level::to_string_view(translate(level)),
      as_json_string(escape_controls(host)), as_json_string(text));
}

}  // namespace

void set_log_level(LogLevel level) {
  program_log().logger.set_level(translate(level));
}

void set_log_output(LogOutput output) {
  ProgramLog& log = program_log();
  const std::lock_guard lock(log.mutex);
  log.logger.set_pattern(output.format == LogFormat::json ? "%v" : text_pattern);
  log.output = std::move(output);
}

void write_log(LogLevel level, fmt::string_view format, fmt::format_args args) {
  ProgramLog& log = program_log();
  if (!log.logger.should_log(translate(level))) {
    return;
  }
  const std::string text = escape_controls(fmt::vformat(format, args));
  const std::lock_guard lock(log.mutex);
  const LogOutput& output = log.output;
  const bool is_json = output.format == LogFormat::json;
  const std::string json = is_json || output.copy_to ? json_line(level, output.host, text) : "";
  if (output.copy_to) {
    output.copy_to(json + '\n');
  }
  log.logger.log(translate(level), is_json ? json : text);
}

}  // namespace waybill
