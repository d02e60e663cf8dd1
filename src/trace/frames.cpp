#include "trace/frames.hpp"

#include <zstd.h>

#include "storage/format.hpp"

namespace waybill::trace {
namespace {

constexpr Bytes magic("\xf7WBt", 4);

// The checksum is of all that follows it.
struct Header {
  std::array<char, 4> magic;
  uint32_t checksum;
  uint32_t number;
  uint32_t packed_size;
};
constexpr size_t checked_from = offsetof(Header, number);
constexpr size_t largest_unpacked = 1024 * mib;

uint32_t checksum_of(Bytes frame) {
  return static_cast<uint32_t>(storage::checksum(frame.substr(checked_from)));
}

Result<Bytes> read_into(Buffer& buffer, storage::File& file, uint64_t offset, size_t size) {
  char* const room = buffer.reserve(size);
  const auto got = file.read(offset, {room, size});
  WAYBILL_TRY(got);
  return Bytes(room, *got);
}

}  // namespace

Bytes Frames::pack(uint32_t number, Bytes bytes) {
  if (!compressor_) {
    compressor_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
  }
  const size_t room = ZSTD_compressBound(bytes.size());
  char* const start = packed_.reserve(sizeof(Header) + room);
  const size_t size = ZSTD_compressCCtx(compressor_.get(), start + sizeof(Header), room,
                                        bytes.data(), bytes.size(), 1);
  ensure(ZSTD_isError(size) == 0);
  const Bytes frame(start, sizeof(Header) + size);
  put(put(start + checked_from, number), static_cast<uint32_t>(size));
  put(put_bytes(start, magic), checksum_of(frame));
  return frame;
}

Result<Frames::Frame> Frames::read(storage::File& file, uint64_t offset, uint64_t end) {
  const auto damaged = [&] { return fail(Errc::damaged, "it is damaged at byte {}", offset); };
  const auto front = read_into(packed_, file, offset, sizeof(Header));
  WAYBILL_TRY(front);
  if (front->size() < sizeof(Header) || !front->starts_with(magic)) {
    return damaged();
  }
  const auto header = load<Header>(front->data());
  const uint64_t size = sizeof(Header) + header.packed_size;
  if (offset + size > end) {
    return damaged();
  }
  const auto frame = read_into(packed_, file, offset, size);
  WAYBILL_TRY(frame);
  if (frame->size() < size || checksum_of(*frame) != header.checksum) {
    return damaged();
  }
  const Bytes packed = frame->substr(sizeof(Header));
  const uint64_t unpacked_size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (unpacked_size > largest_unpacked) {
    return damaged();
  }
  if (!decompressor_) {
    decompressor_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  }
  char* const room = unpacked_.reserve(unpacked_size);
  if (ZSTD_decompressDCtx(decompressor_.get(), room, unpacked_size, packed.data(), packed.size()) !=
      unpacked_size) {
    return damaged();
  }
  return Frame{header.number, static_cast<uint32_t>(size), Bytes(room, unpacked_size)};
}

Result<uint64_t> Frames::seek(storage::File& file, uint64_t offset, uint64_t end) {
  constexpr size_t stride = 32 * kib;
  for (; offset < end; offset += stride) {
    const auto window = read_into(packed_, file, offset, stride + magic.size() - 1);
    WAYBILL_TRY(window);
    if (const size_t at = window->find(magic); at != Bytes::npos) {
      return offset + at;
    }
  }
  return end;
}

}  // namespace waybill::trace
