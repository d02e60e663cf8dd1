#include "shipping/forwarder.hpp"

#include <fmt/chrono.h>

#include "base/log.hpp"

namespace waybill::shipping {
namespace {

// For more lines to join the first.
constexpr Duration linger = 20ms;
constexpr Duration shortest_backoff = 100ms;
constexpr Duration longest_backoff = 10s;
// A report is a line too, and a receiver may refuse it.
constexpr Duration between_gap_reports = 10s;

std::tm in_utc(Time time) {
  return fmt::gmtime(time.time_since_epoch() / 1s);
}

}  // namespace

Forwarder::Forwarder(Clock& clock, Bytes name, Spool& spool, std::unique_ptr<Carrier> carrier)
    : name_(name),
      spool_(spool),
      carrier_(std::move(carrier)),
      send_timer_(clock, [this] { proceed(); }),
      gap_timer_(clock, [this] { look_for_gap(); }) {}

void Forwarder::wake() {
  if (!is_sending_ && !send_timer_.running()) {
    send_timer_.start(linger);
  }
}

void Forwarder::finish(std::function<void()> done) {
  finished_ = std::move(done);
  if (!is_sending_) {
    proceed();
  }
}

void Forwarder::proceed() {
  send_timer_.stop();
  while (items_.empty()) {
    look_for_gap();
    const auto batch = spool_.take();
    if (!batch) {
      if (finished_) {
        std::exchange(finished_, nullptr)();
      }
      return;
    }
    pack(*batch);
  }
  is_sending_ = true;
  const size_t count = items_.size();
  carrier_->send(std::exchange(items_, {}), [this, count](Carrier::Outcome outcome) {
    take_outcome(count, std::move(outcome));
  });
}

void Forwarder::pack(const Spool::Batch& batch) {
  source_ = batch.source;
  for (Bytes rest = batch.lines; !rest.empty();) {
    const Bytes line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    if (auto item = carrier_->pack(source_, line)) {
      items_.push_back(std::move(*item));
    } else {
      spool_.note_refused(source_, 1, item.error().text);
    }
  }
}

void Forwarder::take_outcome(size_t count, Carrier::Outcome outcome) {
  is_sending_ = false;
  items_ = std::move(outcome.again);
  const size_t sent = count - items_.size() - outcome.refused;
  spool_.note_sent(sent);
  if (outcome.refused > 0) {
    spool_.note_refused(source_, outcome.refused, outcome.refusal);
  }
  // One that takes a part is busy, which is no outage.
  const bool has_failed = !outcome.trouble.empty() && sent == 0;
  spool_.set_failing(has_failed);
  if (!has_failed) {
    if (std::exchange(backoff_, {}) > 0s) {
      log_info("{} takes the log again", name_);
    }
    outcome.trouble.empty() ? proceed() : send_timer_.start(shortest_backoff);
    return;
  }
  if (backoff_ == 0s) {
    log_warning("lines wait for {}: {}", name_, outcome.trouble);
  }
  backoff_ = std::clamp(2 * backoff_, shortest_backoff, longest_backoff);
  if (finished_) {
    std::exchange(finished_, nullptr)();
  } else {
    send_timer_.start(backoff_);
  }
}

// Not during an outage: its gap is still growing, and the receiver is to hear of it.
void Forwarder::look_for_gap() {
  if (backoff_ == 0s && !gap_timer_.running() && spool_.has_room_in_log()) {
    report_gap();
  }
}

void Forwarder::report_gap() {
  if (const auto gap = spool_.take_gap()) {
    log_error(
        "gap at {}: it lacks {} lines of the log and {} of the trace log, dropped from "
        "{:%FT%T}Z to {:%FT%T}Z because {}",
        name_, gap->lines[0], gap->lines[1], in_utc(gap->from), in_utc(gap->until), gap->cause);
    gap_timer_.start(between_gap_reports);
  }
}

}  // namespace waybill::shipping
