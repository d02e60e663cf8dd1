#include "trace/settings_file.hpp"

#include <fstream>

#include "base/log.hpp"
#include "base/quantities.hpp"

namespace waybill::trace {
namespace {

constexpr size_t most_bytes = 256 * kib;
// A change counts once it reads the same after this long: half of a file may be valid too.
constexpr Duration settling_time = 50ms;

}  // namespace

SettingsFile::SettingsFile(Clock& clock, Workers& workers, std::filesystem::path path,
                           Duration period, std::function<void(Settings)> apply)
    : workers_(workers),
      path_(std::move(path)),
      period_(period),
      apply_(std::move(apply)),
      timer_(clock, [this] { check(); }) {}

SettingsFile::Reading SettingsFile::read(const std::filesystem::path& path) {
  const auto failed = [&](Bytes cause) {
    return Reading{.failure = fmt::format("cannot read {}: {}", path.string(), cause)};
  };
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {  // opening a pipe would block
    return failed(error ? error.message() : "it is not a regular file");
  }
  std::ifstream input(path, std::ios::binary);
  Reading reading;
  for (std::array<char, 4 * kib> block{}; input && reading.bytes.size() <= most_bytes;) {
    input.read(block.data(), block.size());
    reading.bytes.append(block.data(), input.gcount());
  }
  if (reading.bytes.size() > most_bytes) {
    return failed(fmt::format("it is larger than {}", format_size(most_bytes)));
  }
  return input.eof() ? reading : failed(std::generic_category().message(errno));
}

Result<> SettingsFile::load() {
  judged_ = latest_ = read(path_);
  WAYBILL_TRY(adopt(judged_));
  timer_.start(period_);
  return {};
}

Result<> SettingsFile::adopt(const Reading& reading) {
  if (!reading.failure.empty()) {
    return fail(Errc::io, "{}", reading.failure);
  }
  std::vector<std::string> warnings;
  auto settings = Settings::parse(reading.bytes, warnings);
  for (const std::string& warning : warnings) {
    log_warning("{}:{}", path_.string(), warning);
  }
  if (!settings) {
    return fail(Errc::malformed, "{}:{}", path_.string(), settings.error().text);
  }
  apply_(std::move(*settings));
  return {};
}

void SettingsFile::check() {
  workers_.run(
      Worker::log, [this] { return read(path_); },
      [this](Reading reading) { compare(std::move(reading)); });
}

void SettingsFile::compare(Reading reading) {
  if (reading != latest_) {
    latest_ = std::move(reading);
    timer_.start(settling_time);
    return;
  }
  timer_.start(period_);
  if (reading == judged_) {
    return;
  }
  judged_ = std::move(reading);
  // An editor that was interrupted, or a full disk, leaves an empty file.
  const Result<> adopted =
      judged_ == Reading()
          ? fail(Errc::malformed, "{}:1: the file is empty; write {{}} to have the defaults",
                 path_.string())
          : adopt(judged_);
  if (adopted) {
    error_.reset();
    log_info("reloaded the trace settings from {}", path_.string());
  } else {
    error_ = adopted.error().text;
    log_error("keeping the trace settings that are in force: {}", *error_);
  }
}

}  // namespace waybill::trace
