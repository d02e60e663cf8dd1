// One stream as a query sees it: the files, and the chunks that were still in memory when it
// began. Segments may be deleted between its calls, and are then empty. Worker::trace only, once it
// has been made.
#pragma once

#include <set>

#include "trace/archive.hpp"

namespace waybill::trace {

struct Snapshot {
  std::vector<ChunkRef> unwritten;
  Place end;                  // chunks from here on came later
  std::vector<Tries> probes;  // in order of id
};

// What a query has done in this slice, in about microseconds. It is counted rather than measured,
// so that a simulation repeats itself.
using Effort = size_t;

class Reading {
 public:
  Reading(Archive& archive, Stream stream, Snapshot snapshot, Effort& effort);

  // Before all else.
  void prepare();

  const std::vector<Tries>& probes() const { return snapshot_.probes; }
  std::optional<uint32_t> segment_after(uint32_t number) const;
  std::optional<uint32_t> segment_before(uint32_t number) const;
  Summary summary(uint32_t segment) const;

  // These give the numbers of chunks, in order.
  std::vector<uint32_t> chunks_with(uint32_t segment, const Hashes& wanted);
  std::vector<uint32_t> chunks_where(uint32_t segment,
                                     const std::function<bool(const Coverage&)>& is_wanted);
  bool has_queue(uint32_t segment, const std::function<bool(const QueueName&)>& is_wanted);

  // Empty if it cannot be read. Valid until the next read of any stream.
  Bytes read(Place place);
  // In the segment of the last read. Null if its name was lost to damage.
  const QueueName* queue(uint32_t label) const;

  // Reads a chunk for the ids that an adapter has tried in vain.
  void note_setbacks(Place place);
  // Whether one of these ids may be among those that have been noted.
  bool may_have_setback(const Span& ids) const;

  bool met_fault() const { return met_fault_; }
  // Placings from here on have all been kept, as far as is known.
  uint64_t kept_from() const;
  // The same, for messages that can still be in a queue. `next` is above all that were placed.
  uint64_t complete_from(uint64_t next) const;

 private:
  Summary overall() const;
  Segment* find(uint32_t number) const;
  void enter(uint32_t number);
  void note_fault(Segment& segment, const Error& error);

  Archive& archive_;
  const Stream stream_;
  const Snapshot snapshot_;
  Effort& effort_;
  std::map<uint32_t, Outline> recent_;  // of the snapshot, by segment

  uint32_t entered_ = 0;
  std::array<std::shared_ptr<const Contents>, 2> contents_;  // in the file, and in the snapshot
  std::set<uint64_t> setbacks_;
  Span further_setbacks_;  // which were too many to keep
  bool met_fault_ = false;
  uint64_t unread_below_ = 0;
};

}  // namespace waybill::trace
