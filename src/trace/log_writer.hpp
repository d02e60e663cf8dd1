// Gathers the trace log's lines and has Worker::log write them. While the file is slow, publishers
// wait for it. While it fails, they do not: lines are dropped and counted, and the oldest is kept
// to try the file with. The engine's thread only.
#pragma once

#include "base/buffer.hpp"
#include "base/clock.hpp"
#include "base/workers.hpp"
#include "trace/log_file.hpp"

namespace waybill::trace {

class LogWriter {
 public:
  struct Status {
    std::string path;    // empty: the lines are only copied
    uint64_t lines = 0;  // written since the start
    uint64_t dropped = 0;
    std::optional<std::string> error;
  };

  // It opens the file, which blocks.
  LogWriter(Clock& clock, Workers& workers, const LogOptions& options);

  // To which the caller appends one whole line.
  Buffer& next_line() {
    if (filling_.size() > (status_.error ? behind_size : most_waiting)) [[unlikely]] {
      overflow();
    }
    return filling_;
  }
  void end_turn();
  bool is_behind() const { return filling_.size() > behind_size && !status_.error; }
  // A backlog that drains or expires makes lines with no publisher.
  bool is_far_behind() const { return filling_.size() > 3 * behind_size && !status_.error; }

  // After another program has moved the file away.
  void reopen();
  // Each turn of a stop. Returns whether all is written, or it has given up.
  bool close();
  // The worker is inside a system call that may never return.
  bool is_hung() const;

  const Status& status() const { return status_; }

 private:
  static constexpr size_t behind_size = 2 * mib;
  // Some lines come whoever is held, such as those of acknowledgements.
  static constexpr size_t most_waiting = 64 * mib;

  bool has_lines() const { return !writing_.empty() || !filling_.empty(); }
  void copy_out();
  void write();
  void finish(const LogFile::Outcome& outcome, uint64_t lines);
  void watch();
  void raise(std::string error);
  void overflow();
  void drop_waiting();
  void drop_all_but_oldest();
  void give_up();

  Workers& workers_;
  LogFile file_;    // the worker's
  Buffer writing_;  // likewise, while `busy_`
  Buffer filling_;
  const std::function<void(Bytes)> copy_to_;
  size_t copied_ = 0;  // of `filling_`
  Status status_;
  Timer flush_timer_;
  Timer watch_timer_;
  // Time is counted in ticks of the watch, so that a pause of the whole process is no failure.
  int ticks_in_job_ = 0;
  int ticks_without_progress_ = 0;
  int ticks_closing_ = 0;
  bool busy_ = false;
  bool must_reopen_ = false;
  bool closing_ = false;
  bool given_up_ = false;
};

}  // namespace waybill::trace
