// What the writer and the reader of an archive agree on. Any thread.
#pragma once

#include "storage/format.hpp"

namespace waybill::backup::format {

inline constexpr Bytes magic = "WAYBILL BACKUP\r\n";
inline constexpr uint32_t version = 1;

// Each of these is a block, and so is followed by a check. Later formats keep the header's size
// and its first three fields, so that they can be refused by name.
inline constexpr size_t header_size = 56;
inline constexpr size_t name_size = 54;  // padded with zeros
inline constexpr size_t head_size = 10 + name_size;
inline constexpr size_t block_size = 256 * kib;
inline constexpr size_t check_size = sizeof(uint64_t);

// A check covers all the blocks so far, so none can be left out, moved, or come from elsewhere.
inline uint64_t chained(uint64_t before, Bytes block) {
  return storage::checksum(block) + before * 0x9E3779B97F4A7C15;
}

inline uint64_t stored_size(uint64_t size) {
  return head_size + size + (1 + (size + block_size - 1) / block_size) * check_size;
}

inline bool is_plain(Bytes name) {
  return !name.empty() && name.size() <= name_size && !name.starts_with('.') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == Bytes::npos;
}

}  // namespace waybill::backup::format
