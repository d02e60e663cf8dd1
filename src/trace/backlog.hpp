// A stream's full chunks on their way to its files. A lasting one first rides in the journal, is
// written once that batch is synced, and stays until its file is synced too. The engine's thread
// only.
#pragma once

#include <deque>

#include "trace/chunk.hpp"

namespace waybill::trace {

class Backlog {
 public:
  explicit Backlog(Stream stream) : rides_(stream == Stream::lasting) {}

  void add(ChunkRef chunk);

  bool empty() const { return held_.empty(); }
  size_t bytes() const { return bytes_; }
  size_t written_bytes() const { return written_bytes_; }
  std::vector<ChunkRef> unwritten() const;
  // The first of those that may be written now, until they pass `most` bytes.
  std::vector<ChunkRef> ready(const storage::Journal& journal, size_t most) const;
  // Where the chunk lies that follows so many unwritten ones.
  std::optional<Place> place_after(size_t count) const;

  void note_written(Place through);
  // All that was written is safe, or need not be.
  void release();
  // A failed sync may have lost it.
  void write_again() { written_ = written_bytes_ = 0; }
  // Later chunks of a segment make no sense without the earlier ones.
  void drop_oldest_segment();

  // As a storage::Rider, together with the writer's open chunk.
  bool has_unridden_chunk() const;
  bool has_unridden(Bytes open) const { return has_unridden_chunk() || open.size() > open_.ridden; }
  void ride(Buffer& out, bool everything, storage::Ticket batch, Place open_place, Bytes open);
  // Returns the highest segment that it heard of.
  uint32_t restore(Bytes written);

 private:
  struct Held {
    ChunkRef chunk;
    size_t ridden = 0;         // bytes
    storage::Ticket ticket{};  // of the batch with the last of them
  };

  void restore_piece(Place place, size_t offset, Bytes bytes);
  void pop();

  const bool rides_;
  std::deque<Held> held_;  // in order of place
  Held open_;
  size_t bytes_ = 0;
  size_t written_ = 0;  // chunks, at the front
  size_t written_bytes_ = 0;
};

}  // namespace waybill::trace
