// Puts one batch after another on disk, in the order that makes each survive a crash. Calls block,
// and come from one thread at a time.
#pragma once

#include <map>

#include "storage/catalog.hpp"
#include "storage/disk.hpp"
#include "storage/log.hpp"

namespace waybill::storage {

struct Batch {
  std::vector<Catalog::Change> definitions;
  std::vector<Log::Piece> pieces;
  std::map<SegmentId, SegmentId> recycled;  // for a new segment, the spare whose file it takes
  std::optional<Position> checkpoint;
  std::vector<SegmentId> retired;  // what that checkpoint does without
  size_t pieces_done = 0;
};

class SegmentWriter {
 public:
  SegmentWriter(Disk& disk, Catalog& catalog, Salt salt, const Limits& limits)
      : disk_(disk), catalog_(catalog), salt_(salt), limits_(limits) {}

  // Where the journal ended, and its checkpoint, when the broker started.
  void resume(Position end, Position checkpoint);

  // After any failure but `sync_failed`, the same batch may be given again.
  Result<> commit(Batch& batch);

 private:
  Result<> write(const Log::Piece& piece, Batch& batch);
  Result<> start_segment(SegmentId id, Batch& batch);
  void write_zeros_ahead();
  Result<> sync();
  Result<> publish_manifest(Position checkpoint);

  Disk& disk_;
  Catalog& catalog_;
  const Salt salt_;
  const Limits& limits_;
  std::unique_ptr<File> file_;
  std::unique_ptr<File> manifest_file_;
  FileHeader manifest_;
  Position end_{};
  uint64_t file_size_ = 0;
  size_t unsynced_ = 0;
};

}  // namespace waybill::storage
