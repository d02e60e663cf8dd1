#include "storage/disk_space.hpp"

#include "base/log.hpp"

namespace waybill::storage {
namespace {

constexpr const char* ballast_name = "ballast";

// Freeing segments takes a checkpoint, and that takes space. When another program has filled the
// disk past the reserve, deleting this file gives it.
bool adjust_ballast(Disk& disk, const Limits& limits, uint64_t free, bool present) {
  const size_t size = limits.ballast_size();
  if (free < size) {
    return !disk.remove(ballast_name);
  }
  if (present || free < limits.disk_reserve + size) {
    return present;
  }
  auto file = disk.open(ballast_name, Disk::Mode::write);
  return file && (*file)->write(0, FileHeader{}.encode()) && (*file)->allocate(size);
}

}  // namespace

DiskSpace::DiskSpace(const Environment& environment, const Limits& limits, const Logs& logs)
    : environment_(environment),
      limits_(limits),
      logs_(logs),
      timer_(environment.clock, [this] { measure(); }) {}

Result<> DiskSpace::measure_here() {
  auto space = environment_.disk.space();
  WAYBILL_TRY(space);
  take(space->free, total_written());
  return {};
}

void DiskSpace::measure() {
  if (std::exchange(measuring_, true)) {
    return;
  }
  environment_.workers.run(
      Worker::upkeep,
      [this] {
        auto space = environment_.disk.space();
        if (space) {
          has_ballast_ = adjust_ballast(environment_.disk, limits_, space->free, has_ballast_);
        }
        return space;
      },
      [this, written = total_written()](const Result<Disk::Space>& space) {
        measuring_ = false;
        if (space) {
          take(space->free, written);
        } else {
          timer_.start(1s);
        }
      });
}

uint64_t DiskSpace::total_written() const {
  return logs_.journal.total_written() + logs_.spill.total_written();
}

int64_t DiskSpace::room() const {
  const uint64_t owed =
      total_written() - written_before_ + logs_.journal.unwritten() + logs_.spill.unwritten();
  // Once held, publishers wait for a margin, so that they are not let go for every freed byte.
  const uint64_t reserve = limits_.disk_reserve + (low_ ? limits_.segment_size / 2 : 0);
  return static_cast<int64_t>(free_ - reserve - owed);
}

void DiskSpace::take(uint64_t free, uint64_t written_before) {
  free_ = free;
  written_before_ = written_before;
  measured_room_ = room();
  const bool low = measured_room_ < static_cast<int64_t>(limits_.block_size);
  if (low && !low_) {
    log_warning("the disk is nearly full ({} MiB free, {} MiB reserved): publishers are held",
                free / mib, limits_.disk_reserve / mib);
  } else if (!low && low_) {
    log_info("the disk has room again ({} MiB free)", free / mib);
  }
  low_ = low;
  timer_.start(low ? 100ms : 1s);
}

}  // namespace waybill::storage
