// The state of every durable queue as one record: summaries of the pages on disk, and the entries
// that are in memory. The engine's thread only.
#pragma once

#include "storage/core.hpp"

namespace waybill::storage {

// Gives null for a queue that has been deleted.
using IndexFinder = std::function<QueueIndex*(IndexId)>;

class Checkpoint {
 public:
  // `final` says that the broker is stopping, and delivers nothing more.
  static Buffer encode(Core& core, bool final);
  // Into empty indexes. Returns `final`.
  static bool restore(Core& core, Bytes state, const IndexFinder& find_index);
};

}  // namespace waybill::storage
