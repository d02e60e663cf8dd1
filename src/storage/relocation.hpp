// Copies the last few messages out of old segments, so that one queue which stands still does not
// keep them all. The engine's thread only.
//
// A round marks what refers to its segments, copies each record once, and points the entries at
// the copies. It deletes nothing: a segment goes when nothing refers to it and a checkpoint that
// says so is published, which is after the copies are synced. So a round may miss an entry, or
// stop anywhere, and costs only space.
#pragma once

#include <set>

#include "storage/core.hpp"

namespace waybill::storage {

class Relocation {
 public:
  explicit Relocation(Core& core) : core_(core) {}

  // Starts a round, if none is under way and one is worth its cost.
  void consider(bool disk_is_low);
  // From now on, rounds copy all of the spill into the journal. Starts the next, and returns
  // whether none is left to do.
  bool empty_spill();

 private:
  struct Move {
    uint32_t size = 0;
    uint32_t references = 0;
    std::optional<Position> to;
  };

  // Of a spill segment that is being emptied.
  struct Progress {
    int64_t live = 0;
    int fruitless_rounds = 0;
  };

  uint64_t choose(Log& log);
  void choose_from_spill();
  void start_round();
  bool is_victim(Position position) const { return victims_.contains(segment_of(position)); }
  bool touches_victims(const StoredPage& stored) const;
  void for_each_resident(const std::function<void(Entry&)>& visit);
  void find_pages();
  // The next of those that is still stored. Null if none is left.
  std::shared_ptr<Page> take_page();
  void mark(const Entry& entry);
  void mark_pages();
  void spare_dense_victims();
  void copy(Position from);
  void append_copy(Extent extent, const char* record);
  void patch(Entry& entry);
  void patch_pages();
  void finish();

  Core& core_;
  std::set<SegmentId> victims_;
  std::vector<std::weak_ptr<Page>> pages_;  // left to visit
  std::map<Position, Move> moves_;
  std::map<SegmentId, Progress> progress_;
  bool empties_spill_ = false;
};

}  // namespace waybill::storage
