// How much more may be accepted before the disk's reserve is touched. It is measured on a worker,
// and reckoned from the logs in between. The engine's thread only.
#pragma once

#include "storage/environment.hpp"
#include "storage/log.hpp"

namespace waybill::storage {

class DiskSpace {
 public:
  DiskSpace(const Environment& environment, const Limits& limits, const Logs& logs);

  // At start-up, when this thread may block.
  Result<> measure_here();
  void measure();

  // Errs on the small side: it takes every write since the last measurement for growth.
  int64_t room() const;
  // What room() was right after the last measurement.
  int64_t measured_room() const { return measured_room_; }
  uint64_t free() const { return free_; }
  bool is_low() const { return low_; }

 private:
  uint64_t total_written() const;
  void take(uint64_t free, uint64_t written_before);

  const Environment& environment_;
  const Limits& limits_;
  const Logs& logs_;
  Timer timer_;
  uint64_t free_ = 0;
  uint64_t written_before_ = 0;
  int64_t measured_room_ = 0;
  bool measuring_ = false;
  bool low_ = false;
  bool has_ballast_ = false;  // the worker's
};

}  // namespace waybill::storage
