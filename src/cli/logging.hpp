// The [log] table of a hub's or an adapter's file, and a process that logs as it says. The
// process's first thread, but any may call the trace's copier.
#pragma once

#include "base/log.hpp"
#include "base/log_output.hpp"
#include "cli/toml_file.hpp"
#include "shipping/settings.hpp"

namespace waybill::shipping {
class Shipper;
}

namespace waybill::cli {

struct LogSettings {
  LogLevel level = LogLevel::info;
  LogFormat format = LogFormat::text;
  shipping::Receiver graylog;
  shipping::Receiver elasticsearch;
  std::vector<std::string> sections;  // of receivers, that the file has keys in
};

// An adapter has no trace log, and so none of the keys for it.
void add_log_keys(TomlFile& file, const std::filesystem::path& folder, LogSettings& log,
                  bool has_trace);
// Once the file is read.
Result<> check_log(const std::filesystem::path& file, const LogSettings& log);

// It must outlive all that logs or traces, but for the process's last words.
class Logging {
 public:
  // After prepare_process(). `node` is empty outside a cluster.
  Logging(const LogSettings& settings, const std::string& node);
  Logging(const Logging&) = delete;
  ~Logging();

  // For trace::LogOptions. Null if no receiver takes the trace log.
  std::function<void(Bytes)> trace_copier() const;
  // Returns the result. A failure is printed as plain text, which a log system would miss.
  Result<> noting(Result<> result) const;

 private:
  LogOutput output_;
  bool ships_trace_ = false;
  std::unique_ptr<shipping::Shipper> shipper_;
};

}  // namespace waybill::cli
