// Watches the settings file. It compares contents, since a save may leave the size and the time as
// they were. The engine's thread only; the reading is done on Worker::log.
#pragma once

#include <filesystem>

#include "base/workers.hpp"
#include "trace/settings.hpp"

namespace waybill::trace {

class SettingsFile {
 public:
  SettingsFile(Clock& clock, Workers& workers, std::filesystem::path path, Duration period,
               std::function<void(Settings)> apply);

  // At start-up: it blocks. Each change is applied from then on.
  Result<> load();
  // Set while the file is not what is in force.
  const std::optional<std::string>& error() const { return error_; }

 private:
  struct Reading {
    std::string bytes;
    std::string failure;

    bool operator==(const Reading& other) const = default;
  };

  static Reading read(const std::filesystem::path& path);
  Result<> adopt(const Reading& reading);
  void check();
  void compare(Reading reading);

  Workers& workers_;
  const std::filesystem::path path_;
  const Duration period_;
  const std::function<void(Settings)> apply_;
  Timer timer_;
  Reading latest_;
  Reading judged_;
  std::optional<std::string> error_;
};

}  // namespace waybill::trace
