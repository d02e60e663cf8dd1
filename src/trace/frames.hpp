// How bytes lie in a segment's file: compressed, behind a header with a checksum. Worker::trace
// only.
#pragma once

#include "base/buffer.hpp"
#include "storage/disk.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;
// NOLINTEND(readability-identifier-naming)

namespace waybill::trace {

// The views that it gives are valid until its next call.
class Frames {
 public:
  struct Frame {
    uint32_t number;
    uint32_t size;  // in the file
    Bytes bytes;
  };

  Bytes pack(uint32_t number, Bytes bytes);
  // Errc::damaged unless a whole frame starts at `offset` and ends by `end`.
  Result<Frame> read(storage::File& file, uint64_t offset, uint64_t end);
  // The first offset from this one at which a frame may start, or `end`.
  Result<uint64_t> seek(storage::File& file, uint64_t offset, uint64_t end);

 private:
  std::shared_ptr<ZSTD_CCtx_s> compressor_;
  std::shared_ptr<ZSTD_DCtx_s> decompressor_;
  Buffer packed_;
  Buffer unpacked_;
};

}  // namespace waybill::trace
