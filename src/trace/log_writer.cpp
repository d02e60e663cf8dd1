#include "trace/log_writer.hpp"

#include "base/log.hpp"
#include "base/quantities.hpp"

namespace waybill::trace {
namespace {

constexpr size_t batch_size = 256 * kib;
constexpr Duration flush_delay = 10ms;
constexpr Duration tick = 250ms;
constexpr Duration writer_patience = 3s;

uint64_t count_lines(Bytes lines) {
  uint64_t count = 0;
  for (size_t end = lines.find('\n'); end != Bytes::npos; end = lines.find('\n', end + 1)) {
    ++count;
  }
  return count;
}

}  // namespace

LogWriter::LogWriter(Clock& clock, Workers& workers, const LogOptions& options)
    : workers_(workers),
      file_(options),
      copy_to_(options.copy_to),
      status_{.path = options.path},
      flush_timer_(clock, [this] { write(); }),
      watch_timer_(clock, [this] { watch(); }) {
  if (status_.path.empty()) {
    return;
  }
  if (auto opened = file_.write({}); opened.error) {
    raise(std::move(*opened.error));
  }
}

void LogWriter::copy_out() {
  if (copy_to_ && copied_ < filling_.size()) {
    copy_to_(filling_.view().substr(copied_));
  }
  if (status_.path.empty()) {
    filling_.clear();
  }
  copied_ = filling_.size();
}

void LogWriter::end_turn() {
  copy_out();
  if (filling_.empty() || status_.error) {
    return;
  }
  if (filling_.size() >= batch_size) {
    write();
  } else {
    flush_timer_.start_within(flush_delay);
  }
}

void LogWriter::reopen() {
  must_reopen_ = true;
  write();
}

void LogWriter::write() {
  copy_out();
  if (busy_ || given_up_ || status_.path.empty()) {
    return;
  }
  if (writing_.empty()) {
    writing_.swap(filling_);
    copied_ = 0;
  }
  busy_ = true;
  flush_timer_.stop();
  watch_timer_.start_within(tick);
  workers_.run(
      Worker::log,
      [&file = file_, lines = writing_.view(), reopens = std::exchange(must_reopen_, false)] {
        if (reopens) {
          file.close();
        }
        LogFile::Outcome outcome = file.write(lines);
        const uint64_t count = count_lines(lines.substr(0, outcome.written));
        return std::pair(std::move(outcome), count);
      },
      [this](const auto& done) { finish(done.first, done.second); });
}

void LogWriter::finish(const LogFile::Outcome& outcome, uint64_t lines) {
  busy_ = false;
  ticks_in_job_ = 0;
  status_.lines += lines;
  writing_.consume(outcome.written);
  const bool advanced = !outcome.error && (outcome.written > 0 || writing_.empty());
  if (advanced) {
    ticks_without_progress_ = 0;
  }
  if (outcome.error) {
    raise(*outcome.error);
  } else if (writing_.empty() && std::exchange(status_.error, std::nullopt)) {
    log_info("the trace log is written again; {} lines were dropped so far", status_.dropped);
  }
  if (writing_.empty() && writing_.capacity() > 8 * behind_size) {
    writing_ = {};
  }

  if (status_.error && !advanced) {
    drop_all_but_oldest();
    if (closing_) {
      give_up();
    }
  } else if (!writing_.empty() || must_reopen_) {
    write();
  }
}

void LogWriter::watch() {
  ticks_in_job_ += busy_ ? 1 : 0;
  if (closing_ && ++ticks_closing_ * tick >= writer_patience) {
    give_up();
  } else if (status_.error) {
    write();
  } else if (busy_ && ++ticks_without_progress_ * tick >= writer_patience) {
    raise(fmt::format("{} has taken nothing for {} s", status_.path, writer_patience / 1s));
  }
  if (busy_) {
    watch_timer_.start_within(tick);
  }
}

void LogWriter::raise(std::string error) {
  if (!status_.error) {
    log_error("the trace log drops lines until it can be written: {}", error);
  }
  status_.error = std::move(error);
  watch_timer_.start_within(tick);
}

void LogWriter::overflow() {
  if (!status_.error && !status_.path.empty()) {
    raise(fmt::format("{} is {} behind", status_.path, format_size(most_waiting)));
  }
  drop_waiting();
}

void LogWriter::drop_waiting() {
  copy_out();
  status_.dropped += count_lines(filling_.view());
  filling_ = {};
  copied_ = 0;
}

// A pipe may have the first part of that line already.
void LogWriter::drop_all_but_oldest() {
  const Bytes lines = writing_.view();
  const size_t kept = lines.find('\n') + 1;
  status_.dropped += count_lines(lines.substr(kept));
  Buffer oldest;
  oldest.append(lines.substr(0, kept));
  writing_ = std::move(oldest);
  drop_waiting();
  watch_timer_.start_within(tick);
}

bool LogWriter::close() {
  closing_ = true;
  if (has_lines()) {
    write();
  }
  return given_up_ || !busy_;
}

void LogWriter::give_up() {
  if (!std::exchange(given_up_, true) && has_lines()) {
    log_error("stopping without the last {} lines of the trace log",
              count_lines(writing_.view()) + count_lines(filling_.view()));
  }
}

bool LogWriter::is_hung() const {
  return ticks_in_job_ * tick >= 1s;
}

}  // namespace waybill::trace
