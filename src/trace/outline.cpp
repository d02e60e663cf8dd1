#include "trace/outline.hpp"

#include "storage/format.hpp"
#include "trace/traits.hpp"

namespace waybill::trace {
namespace {

// Goes through one chunk.
struct Digest {
  void add(const Entry& entry) {
    using enum Entry::Type;
    summary.times.add(milliseconds_of(entry.time));
    switch (entry.type) {
      case move:
        add_ids(entry.placed, 1);
        [[fallthrough]];
      case arrival:
        if (entry.origin != entry.id) {
          add_ids(entry.origin, entry.run);
        }
        [[fallthrough]];
      case copy:
      case acceptance:
      case duplicate:
        add_ids(entry.id, entry.run);
        break;
      case sweep:
        add_sweep(hash_of_queue(entry.queue_id));
        break;
      case start:
        summary.placed.ids.add(entry.id);
        add_sweep(start_hash);
        break;
      case gap:
        summary.complete_from = std::max(summary.complete_from, entry.id);
        add_sweep(start_hash);
        break;
      case queue:
        break;
    }
    traits.add(entry);
    if (entry.is_placed_here()) {
      add_placing(entry);
    } else if (entry.is_setback()) {
      hashes.insert(setback_hash);
    }
  }

  // A run is shorter than a block.
  void add_ids(uint64_t first, uint32_t count) {
    const uint64_t last = first + count - 1;
    summary.ids.add({first, last});
    for (const uint32_t hash : {hash_of_id(first), hash_of_id(last)}) {
      if (std::exchange(recent, hash) != hash) {
        hashes.insert(hash);
      }
    }
  }

  void add_placing(const Entry& entry) {
    summary.placed.ids.add(placed_ids(entry));
    summary.placed.arrivals.add(milliseconds_of(entry.arrived));
    for (size_t which = 0; which < key::data_type; ++which) {
      if (!entry.keys.at(which).empty()) {
        summary.has_keys = 1;
        hashes.insert(hash_of_key(entry.keys.at(which)));
      }
    }
  }

  void add_sweep(uint32_t hash) {
    summary.has_sweeps = 1;
    hashes.insert(hash);
  }

  Summary summary;
  Hashes hashes;
  Traits traits;
  std::optional<uint32_t> recent;
};

}  // namespace

uint32_t hash_of_key(Bytes key) {
  return static_cast<uint32_t>(storage::checksum(key));
}

void Summary::add(const Summary& other) {
  placed.ids.add(other.placed.ids);
  placed.arrivals.add(other.placed.arrivals);
  ids.add(other.ids);
  times.add(other.times);
  complete_from = std::max(complete_from, other.complete_from);
  has_keys |= other.has_keys;
  has_sweeps |= other.has_sweeps;
}

const Contents::Item* Contents::find(uint32_t number) const {
  const auto found = std::ranges::lower_bound(chunks, number, {}, &Item::number);
  return found != chunks.end() && found->number == number ? &*found : nullptr;
}

void Outline::add(Contents::Item item, Bytes bytes) {
  Digest digest;
  digest.hashes.reserve(bytes.size() / 32);
  ChunkReader reader(bytes);
  while (const Entry* entry = reader.next()) {
    if (entry->type == Entry::Type::queue) {
      contents->queues[entry->label] = entry->queue;
    }
    digest.add(*entry);
  }
  summary.add(digest.summary);
  item.placed = digest.summary.placed;
  auto& chunks = contents->chunks;
  const auto at = std::ranges::lower_bound(chunks, item.number, {}, &Contents::Item::number);
  if (at != chunks.end() && at->number == item.number) {
    *at = item;
  } else {
    chunks.insert(at, item);
  }
  std::vector<uint32_t>& own = hashes[item.number];
  hash_count += digest.hashes.size() - own.size();
  own.assign(digest.hashes.begin(), digest.hashes.end());
  std::vector<uint32_t>& traits = hashes[whole_segment];
  hash_count -= traits.size();
  digest.traits.merge_into(traits);
  hash_count += traits.size();
}

void Outline::look_up(const Hashes& wanted, std::vector<uint32_t>& chunks) const {
  for (const auto& [number, own] : hashes) {
    if (std::ranges::any_of(own, [&](uint32_t hash) { return wanted.contains(hash); })) {
      chunks.push_back(number);
    }
  }
}

}  // namespace waybill::trace
