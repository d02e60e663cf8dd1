// State that lives outside the queues but must agree with them after a crash: recent trace events,
// the duplicate filter, the progress of jobs, the ledger. It rides at the end of each journal
// batch, and a batch counts whole or not at all. The engine's thread only.
#pragma once

#include "base/buffer.hpp"

namespace waybill::storage {

// The number of a batch. What was done before a ticket was given is on disk once it is synced.
enum class Ticket : uint64_t {};

class Rider {
 public:
  enum class Seat : uint8_t { trace, duplicates, jobs, ledger };
  static constexpr size_t seat_count = 4;

  virtual ~Rider() = default;

  // Appends what has changed since the last call, if anything has. After a checkpoint it must
  // append `everything` that a restart needs, since earlier batches will not be read again.
  virtual void write(Buffer& out, bool everything, Ticket batch) = 0;
  // During recovery, each thing written from the newest checkpoint on, in order. Damage may take
  // some away, or bring older ones.
  virtual void restore(Bytes written) = 0;
};

}  // namespace waybill::storage
