#include "trace/endings.hpp"

namespace waybill::trace {
namespace {

constexpr size_t most_blocks = 32'768;

bool is_an_ending(const Entry& entry) {
  using enum EventKind;
  if (entry.type == Entry::Type::move) {
    return entry.leaves_here() && entry.kind != edited;
  }
  return entry.is_delivery() ||
         (entry.type == Entry::Type::copy &&
          (entry.kind == discarded || entry.kind == deleted || entry.kind == lost));
}

}  // namespace

void Endings::note(const Entry& entry, const Reading& reading) {
  const QueueName* queue = is_an_ending(entry) ? reading.queue(entry.label) : nullptr;
  if (queue == nullptr) {
    return;
  }
  if (blocks_.size() > most_blocks) {
    blocks_.clear();
  }
  for (uint64_t id = entry.id; id < entry.id + entry.run; ++id) {
    blocks_[{id / block_size, queue->id}] |= uint64_t{1} << id % block_size;
  }
}

bool Endings::has(uint64_t id, uint64_t queue_id) const {
  const auto found = blocks_.find({id / block_size, queue_id});
  return found != blocks_.end() && (found->second >> id % block_size & 1) != 0;
}

}  // namespace waybill::trace
