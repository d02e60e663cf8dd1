#include "storage/spill.hpp"

#include "base/log.hpp"

namespace waybill::storage {
namespace {

constexpr Duration spill_retry_delay = 200ms;

Result<> write_pieces(Disk& disk, Salt salt, std::span<const Log::Piece> pieces) {
  for (const Log::Piece& piece : pieces) {
    const SegmentId segment = segment_of(piece.position);
    auto file = disk.open(segment_name(segment), Disk::Mode::write);
    WAYBILL_TRY(file);
    WAYBILL_TRY((*file)->write(0, FileHeader{.segment = segment, .salt = salt}.encode()));
    seal_records(piece.bytes, piece.position, salt);
    WAYBILL_TRY(
        (*file)->write(offset_of(piece.position), {piece.bytes.data(), piece.bytes.size()}));
  }
  return {};
}

}  // namespace

Spill::Spill(const Environment& environment, Salt salt, Log& log)
    : environment_(environment), salt_(salt), log_(log), pause_(environment.clock, [] {}) {}

void Spill::write(size_t bytes) {
  if (writing_ || is_stalled()) {
    return;
  }
  const std::vector<Log::Piece> pieces = log_.lend(bytes);
  if (pieces.empty()) {
    return;
  }
  writing_ = true;
  environment_.workers.run(
      Worker::upkeep, [this, pieces] { return write_pieces(environment_.disk, salt_, pieces); },
      [this, pieces](const Result<>& written) {
        writing_ = false;
        if (written) {
          failing_ = false;
          log_.written(pieces);
          return;
        }
        if (!std::exchange(failing_, true)) {
          log_error("{}; publishers are held until it works", written.error().text);
        }
        for (const Log::Piece& piece : pieces) {
          uint64_t& on_disk = log_.segments().at(segment_of(piece.position)).on_disk;
          on_disk = std::max<uint64_t>(on_disk, 1);  // there may be a file to delete
        }
        log_.not_written(pieces);
        pause_.start(spill_retry_delay);
      });
}

void Spill::remove_dead_segments() {
  if (writing_ || !log_.may_have_dead()) {
    return;
  }
  for (const SegmentId id : log_.retire_dead(segment_of(log_.end()))) {
    if (log_.forget(id) > 0) {
      remove_later(environment_, segment_name(id));
    }
  }
}

}  // namespace waybill::storage
