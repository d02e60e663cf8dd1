// The broker's one sink of events. It passes them on to the store, the log and the latency
// histogram, and keeps all three in step with the settings file. The engine's thread only. The
// workers must have stopped before it is destroyed.
#pragma once

#include "trace/latency.hpp"
#include "trace/log.hpp"
#include "trace/settings_file.hpp"
#include "trace/store.hpp"

namespace waybill::trace {

class Tracer final : public EventSink {
 public:
  struct Options {
    LogOptions log;
    std::filesystem::path settings;  // empty: the defaults
    Duration reload_check_period = 1s;
  };

  // `disk` is the store's folder.
  Tracer(Clock& clock, Workers& workers, storage::Disk& disk, const StoreLimits& limits);

  // Before the engine is opened. It blocks, and fails on a settings file that is missing or broken.
  Result<> open(const Options& options);
  // Before recovery. It blocks. A log that cannot be opened is an error in its status.
  void start_log(const LogOptions& options, const Broker& broker);

  // For a cluster's front, whose messages have their journeys at their homes. Before recovery.
  void keep_no_store() { stores_ = false; }

  void attach(storage::Journal& journal) override { store_.attach(journal); }
  void record(const Event& event) override {
    if (observed_) [[unlikely]] {
      observe(event);
    }
    if (stores_) [[likely]] {
      store_.record(event);
    }
  }
  bool is_behind() const override {
    return store_.is_behind() || (log_ && log_->writer().is_behind());
  }
  void end_turn();
  // Each turn of a clean stop, before the engine's close(), until it returns true.
  bool close();

  Store& store() { return store_; }
  // Null if there is none.
  Log* log() { return log_.get(); }
  const Latency& latency() const { return latency_; }
  const Settings& settings() const { return settings_; }
  const std::vector<std::string>& id_headers() const { return settings_.id_headers; }
  // Why the settings in force are not those in the file.
  std::optional<std::string> settings_error() const;
  // Why the log or the store cannot be written.
  std::optional<std::string> write_error() const;

 private:
  void observe(const Event& event);
  void apply(Settings settings);

  bool observed_ = false;  // by more than the store
  bool stores_ = true;
  Clock& clock_;
  Workers& workers_;
  Store store_;
  Settings settings_;
  std::optional<SettingsFile> settings_file_;
  std::unique_ptr<Log> log_;
  Latency latency_;
};

}  // namespace waybill::trace
