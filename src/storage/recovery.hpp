// Brings the queues back at start-up: the newest checkpoint, and the journal after it. It blocks,
// and writes nothing until it knows that no file is missing.
#pragma once

#include "storage/checkpoint.hpp"
#include "storage/survey.hpp"

namespace waybill::storage {

// A checkpoint is taken before this many ids have been given out since the last. After a crash,
// ids go on from well beyond, since transient messages leave no record of theirs.
inline constexpr uint64_t ids_between_checkpoints = uint64_t{1} << 28;

class Recovery {
 public:
  Recovery(Core& core, Survey& survey, IndexFinder find_index)
      : core_(core), survey_(survey), find_index_(std::move(find_index)) {}

  // Changes no file, so the offline check uses it too.
  Result<> load_checkpoint();
  Result<> replay();
  bool follows_crash() const { return follows_crash_; }

 private:
  // A record of a batch whose end has not been seen yet. Its payload is in `kept_`.
  struct Kept {
    Extent extent;
    RecordType type;
    uint32_t size;
  };

  Result<> take(const Record& record);
  Result<> apply_batch();
  void forget_batch();
  Result<> apply(const Record& record);
  Result<> add(IndexId id, const Entry& entry);
  Result<> remove(const Removals::Removal& removal);
  Result<> purge(Bytes payload);
  Result<> load_page_of(Lane& lane, MessageId id);

  Core& core_;
  Survey& survey_;
  IndexFinder find_index_;
  std::optional<Position> start_;  // nothing: the whole journal
  std::vector<Kept> batch_;
  Buffer kept_;
  SegmentId last_segment_{};  // that had a record
  SegmentId checkpoint_segment_{};
  bool stopped_cleanly_ = false;
  bool follows_crash_ = false;
};

}  // namespace waybill::storage
