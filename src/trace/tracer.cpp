#include "trace/tracer.hpp"

namespace waybill::trace {

Tracer::Tracer(Clock& clock, Workers& workers, storage::Disk& disk, const StoreLimits& limits)
    : clock_(clock), workers_(workers), store_(clock, workers, disk, limits) {}

Result<> Tracer::open(const Options& options) {
  if (!options.settings.empty()) {
    settings_file_.emplace(clock_, workers_, options.settings, options.reload_check_period,
                           [this](Settings settings) { apply(std::move(settings)); });
    WAYBILL_TRY(settings_file_->load());
  }
  return store_.open();
}

void Tracer::start_log(const LogOptions& options, const Broker& broker) {
  if (!options.path.empty() || options.copy_to) {
    log_ = std::make_unique<Log>(clock_, workers_, options, broker, settings_);
    wants_contents = true;
    observed_ = true;
  }
}

void Tracer::apply(Settings settings) {
  if (!settings.measures_latency || settings.latency_addresses != settings_.latency_addresses) {
    latency_ = Latency(settings.latency_addresses);
  }
  settings_ = std::move(settings);
  store_.set_id_headers(settings_.id_headers);
  departure_stamp = {settings_.stamp_mode, settings_.stamp_header};
  if (log_) {
    log_->apply(settings_);
  }
  observed_ = log_ || settings_.measures_latency;
}

void Tracer::observe(const Event& event) {
  if (log_) {
    log_->record(event);
  }
  if (settings_.measures_latency && event.kind == EventKind::left) {
    latency_.count(event.queue->name, *event.message, clock_.now());
  }
}

void Tracer::end_turn() {
  store_.end_turn();
  if (log_) {
    log_->writer().end_turn();
    pauses_queues = log_->writer().is_far_behind();
  }
}

bool Tracer::close() {
  const bool log_is_closed = !log_ || log_->close();
  return store_.close() && log_is_closed;
}

std::optional<std::string> Tracer::settings_error() const {
  return settings_file_ ? settings_file_->error() : std::nullopt;
}

std::optional<std::string> Tracer::write_error() const {
  if (const auto error = store_.status().error) {
    return "the trace store cannot be written: " + *error;
  }
  if (log_ && log_->writer().status().error) {
    return "the trace log cannot be written: " + *log_->writer().status().error;
  }
  return std::nullopt;
}

}  // namespace waybill::trace
