// The files of both streams, and their retention. Worker::trace only, but for list().
#pragma once

#include "trace/segment.hpp"
#include "trace/store_limits.hpp"

namespace waybill::trace {

class Archive {
 public:
  using Segments = std::map<uint32_t, Segment>;

  struct Task {
    ByStream<std::vector<ChunkRef>> chunks;
    ByStream<uint32_t> open_from;  // earlier segments get no more chunks after these
    bool sync = false;             // the lasting stream
    Time now;
  };

  struct Report {
    ByStream<bool> done;
    ByStream<uint32_t> crowded;  // a segment whose index has grown to its limit
    std::optional<Error> error;
    uint64_t bytes = 0;
    uint64_t removed = 0;  // bytes, in this run
    std::optional<Time> oldest;
    Time next_expiry = Time::max();
  };

  Archive(storage::Disk& disk, const StoreLimits& limits) : disk_(disk), limits_(limits) {}

  // At start-up.
  Result<> list();
  Report perform(const Task& task);

  Segments& segments(Stream stream) { return segments_[stream]; }
  // Above every id that was placed in a segment that this run has deleted.
  uint64_t forgotten_below(Stream stream) const { return forgotten_below_[stream]; }

 private:
  Result<> write(Stream stream, const Task& task);
  Result<> seal_before(Stream stream, uint32_t number);
  Result<> trim(const Task& task);
  // `bounds` are the first segments that must stay.
  std::optional<Stream> choose_victim(const ByStream<uint32_t>& bounds) const;
  Result<> remove_oldest(Stream stream);
  // Of the oldest.
  Time expiry_of(const Segments& segments) const;
  uint64_t bytes(Stream stream) const;
  void describe(const Task& task, Report& report) const;

  storage::Disk& disk_;
  const StoreLimits& limits_;
  Frames frames_;
  ByStream<Segments> segments_;
  ByStream<uint64_t> forgotten_below_;
  uint64_t removed_ = 0;
};

}  // namespace waybill::trace
