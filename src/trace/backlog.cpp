#include "trace/backlog.hpp"

namespace waybill::trace {
namespace {

void put_place(Buffer& out, Place place) {
  out.append_varint(place.segment);
  out.append_varint(place.chunk);
}

Place read_place(ByteReader& reader) {
  return {static_cast<uint32_t>(reader.varint()), static_cast<uint32_t>(reader.varint())};
}

}  // namespace

void Backlog::add(ChunkRef chunk) {
  bytes_ += chunk->bytes.size();
  open_.chunk = std::move(chunk);
  held_.push_back(std::exchange(open_, {}));
}

std::vector<ChunkRef> Backlog::unwritten() const {
  std::vector<ChunkRef> chunks;
  for (size_t at = written_; at < held_.size(); ++at) {
    chunks.push_back(held_[at].chunk);
  }
  return chunks;
}

std::vector<ChunkRef> Backlog::ready(const storage::Journal& journal, size_t most) const {
  std::vector<ChunkRef> chunks;
  for (size_t at = written_, bytes = 0; at < held_.size() && bytes <= most; ++at) {
    const auto& [chunk, ridden, ticket] = held_[at];
    if (rides_ && (ridden < chunk->bytes.size() || !journal.is_synced(ticket))) {
      break;
    }
    bytes += chunk->bytes.size();
    chunks.push_back(chunk);
  }
  return chunks;
}

std::optional<Place> Backlog::place_after(size_t count) const {
  const size_t at = written_ + count;
  return at < held_.size() ? std::optional(held_[at].chunk->place) : std::nullopt;
}

void Backlog::note_written(Place through) {
  while (written_ < held_.size() && held_[written_].chunk->place <= through) {
    written_bytes_ += held_[written_++].chunk->bytes.size();
  }
}

void Backlog::release() {
  while (written_ > 0) {
    pop();
  }
}

void Backlog::drop_oldest_segment() {
  const uint32_t segment = held_.front().chunk->place.segment;
  while (!held_.empty() && held_.front().chunk->place.segment == segment) {
    pop();
  }
}

void Backlog::pop() {
  const size_t size = held_.front().chunk->bytes.size();
  bytes_ -= size;
  if (written_ > 0) {
    --written_;
    written_bytes_ -= size;
  }
  held_.pop_front();
}

bool Backlog::has_unridden_chunk() const {
  return !held_.empty() && held_.back().ridden < held_.back().chunk->bytes.size();
}

// The place of the first chunk that the files may lack, and then pieces of chunks.
void Backlog::ride(Buffer& out, bool everything, storage::Ticket batch, Place open_place,
                   Bytes open) {
  if (everything ? held_.empty() && open.empty() : !has_unridden(open)) {
    return;
  }
  put_place(out, held_.empty() ? open_place : held_.front().chunk->place);
  const auto put_piece = [&](Held& held, Place place, Bytes bytes) {
    const size_t offset = everything ? 0 : held.ridden;
    if (offset < bytes.size()) {
      put_place(out, place);
      out.append_varint(offset);
      out.append_varint(bytes.size() - offset);
      out.append(bytes.substr(offset));
    }
    if (std::exchange(held.ridden, bytes.size()) < bytes.size()) {
      held.ticket = batch;
    }
  };
  for (Held& held : held_) {
    put_piece(held, held.chunk->place, held.chunk->bytes);
  }
  put_piece(open_, open_place, open);
}

uint32_t Backlog::restore(Bytes written) {
  ByteReader reader(written);
  const Place needed = read_place(reader);
  while (!held_.empty() && held_.front().chunk->place < needed) {
    pop();
  }
  uint32_t highest = needed.segment;
  while (!reader.at_end()) {
    const Place place = read_place(reader);
    const uint64_t offset = reader.varint();
    const Bytes bytes = reader.bytes(reader.varint());
    if (reader.ok()) {
      restore_piece(place, offset, bytes);
      highest = std::max(highest, place.segment);
    }
  }
  return highest;
}

// A piece that follows a lost one cannot be decoded.
void Backlog::restore_piece(Place place, size_t offset, Bytes bytes) {
  auto held = std::ranges::lower_bound(held_, place, {},
                                       [](const Held& each) { return each.chunk->place; });
  if (held == held_.end() || held->chunk->place != place) {
    if (offset > 0) {
      return;
    }
    held = held_.insert(held, {std::make_shared<Chunk>(Chunk{place})});
  }
  // Nothing else refers to a chunk during recovery.
  std::string& known = std::const_pointer_cast<Chunk>(held->chunk)->bytes;
  if (offset <= known.size() && offset + bytes.size() > known.size()) {
    bytes_ += offset + bytes.size() - known.size();
    known.append(bytes.substr(known.size() - offset));
  }
}

}  // namespace waybill::trace
