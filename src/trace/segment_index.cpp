#include "trace/segment_index.hpp"

#include <numeric>

namespace waybill::trace {
namespace {

struct Pair {
  uint32_t hash;
  uint32_t chunk;
};

constexpr size_t pairs_a_bucket = 16;
constexpr size_t pairs_a_read = 8192;

// Where the hash would be among so many that are spread perfectly.
int64_t estimate(uint32_t hash, uint64_t count) {
  return static_cast<int64_t>(hash * count >> 32);
}

}  // namespace

Result<uint64_t> SegmentIndex::write(storage::File& file, uint64_t at, const Outline& outline) {
  *this = {.offset = at, .count = static_cast<uint32_t>(outline.hash_count)};
  const size_t buckets = count / pairs_a_bucket + 1;
  std::vector<uint32_t> starts(buckets + 1);
  for (const auto& [chunk, hashes] : outline.hashes) {
    for (const uint32_t hash : hashes) {
      ++starts[estimate(hash, buckets) + 1];
    }
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::string pairs(count * sizeof(Pair), '\0');
  for (const auto& [chunk, hashes] : outline.hashes) {
    for (const uint32_t hash : hashes) {
      const uint32_t position = starts[estimate(hash, buckets)]++;
      put(&pairs[position * sizeof(Pair)], Pair{hash, chunk});
      const int64_t late = position - estimate(hash, count);
      most_late = std::max<int64_t>(most_late, late);
      most_early = std::max<int64_t>(most_early, -late);
    }
  }
  WAYBILL_TRY(file.write(offset, pairs));
  return offset + pairs.size();
}

// The pairs have no checksum. A damaged one hides its chunk from that hash, or names a chunk that
// turns out not to have it.
Result<> SegmentIndex::look_up(storage::File& file, const Hashes& wanted,
                               std::vector<uint32_t>& chunks) const {
  std::vector<uint32_t> hashes(wanted.begin(), wanted.end());
  std::ranges::sort(hashes);
  Buffer buffer;
  int64_t from = 0;
  for (const uint32_t hash : hashes) {
    from = std::max(from, estimate(hash, count) - most_early);
    const int64_t end = std::min<int64_t>(count, estimate(hash, count) + most_late + 1);
    while (from < end) {
      const size_t taken = std::min<size_t>(end - from, pairs_a_read);
      const std::span room(buffer.reserve(taken * sizeof(Pair)), taken * sizeof(Pair));
      const auto got = file.read(offset + from * sizeof(Pair), room);
      WAYBILL_TRY(got);
      for (size_t at = 0; at + sizeof(Pair) <= *got; at += sizeof(Pair)) {
        const auto pair = load<Pair>(&room[at]);
        if (hashes.size() == 1 ? pair.hash == hash : wanted.contains(pair.hash)) {
          chunks.push_back(pair.chunk);
        }
      }
      from += static_cast<int64_t>(taken);
    }
  }
  return {};
}

}  // namespace waybill::trace
