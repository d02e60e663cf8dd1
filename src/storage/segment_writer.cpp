#include "storage/segment_writer.hpp"

namespace waybill::storage {
namespace {

constexpr size_t small_batch = 64 * kib;
constexpr std::array<char, 4 * kib> zeros{};

}  // namespace

void SegmentWriter::resume(Position end, Position checkpoint) {
  end_ = end;
  manifest_ = {.position = checkpoint, .salt = salt_};
}

Result<> SegmentWriter::commit(Batch& batch) {
  // First, so that the journal never speaks of a queue that the catalog lacks.
  if (!batch.definitions.empty()) {
    WAYBILL_TRY(catalog_.commit(batch.definitions));
    batch.definitions.clear();
  }
  if (batch.pieces.empty()) {
    return {};
  }
  for (; batch.pieces_done < batch.pieces.size(); ++batch.pieces_done) {
    WAYBILL_TRY(write(batch.pieces[batch.pieces_done], batch));
  }
  if (limits_.writes_zeros_ahead && unsynced_ < small_batch && offset_of(end_) >= file_size_) {
    write_zeros_ahead();
  }
  WAYBILL_TRY(sync());
  // Nothing in a segment is confirmed before the manifest names it, so its loss cannot go unseen.
  if (batch.checkpoint || manifest_.segment != segment_of(end_)) {
    WAYBILL_TRY(publish_manifest(batch.checkpoint.value_or(manifest_.position)));
  }
  return {};
}

Result<> SegmentWriter::write(const Log::Piece& piece, Batch& batch) {
  if (segment_of(piece.position) != segment_of(end_)) {
    WAYBILL_TRY(start_segment(segment_of(piece.position), batch));
  }
  seal_records(piece.bytes, piece.position, salt_);
  WAYBILL_TRY(file_->write(offset_of(piece.position), {piece.bytes.data(), piece.bytes.size()}));
  end_ = piece.position + piece.bytes.size();
  file_size_ = std::max<uint64_t>(file_size_, offset_of(end_));
  unsynced_ += piece.bytes.size();
  return {};
}

Result<> SegmentWriter::start_segment(SegmentId id, Batch& batch) {
  WAYBILL_TRY(sync());  // the header is about to vouch for the segment before
  if (const auto spare = batch.recycled.extract(id)) {
    WAYBILL_TRY(disk_.rename(segment_name(spare.mapped()), segment_name(id)));
  }
  auto file = disk_.open(segment_name(id), Disk::Mode::write);
  WAYBILL_TRY(file);
  auto size = (*file)->size();
  WAYBILL_TRY(size);
  // Before any record: one that outlived its file's name would pass when the id is given again.
  WAYBILL_TRY(disk_.sync_directory());
  WAYBILL_TRY(
      (*file)->write(0, FileHeader{.segment = id, .position = end_, .salt = salt_}.encode()));
  file_ = std::move(*file);
  file_size_ = *size;
  end_ = position_at(id, FileHeader::size);
  return {};
}

// A sync that extends a file also waits for the file system's own journal. Small batches pay for
// that once in a while; large ones would lose more by writing everything twice. It goes page by
// page because a large write leaves large units in the cache, which small syncs then write whole.
void SegmentWriter::write_zeros_ahead() {
  const size_t end = std::min(limits_.segment_size, file_size_ + limits_.segment_size / 16);
  while (file_size_ < end) {
    const size_t size = std::min(zeros.size() - file_size_ % zeros.size(), end - file_size_);
    if (!file_->write(file_size_, {zeros.data(), size})) {
      return;  // only speed is lost
    }
    file_size_ += size;
  }
}

Result<> SegmentWriter::sync() {
  return std::exchange(unsynced_, 0) > 0 ? file_->sync() : Result<>();
}

// In place, so that it needs no free space. A torn manifest is rebuilt from the journal.
Result<> SegmentWriter::publish_manifest(Position checkpoint) {
  if (!manifest_file_) {
    auto file = disk_.open(manifest_name, Disk::Mode::write);
    WAYBILL_TRY(file);
    WAYBILL_TRY(disk_.sync_directory());
    manifest_file_ = std::move(*file);
  }
  const FileHeader manifest{.segment = segment_of(end_), .position = checkpoint, .salt = salt_};
  WAYBILL_TRY(manifest_file_->write(0, manifest.encode()));
  WAYBILL_TRY(manifest_file_->sync());
  manifest_ = manifest;
  return {};
}

}  // namespace waybill::storage
