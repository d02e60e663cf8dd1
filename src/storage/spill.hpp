// Writes out transient messages when memory is short, and deletes their files when they are gone.
// Nothing here is synced or read after a restart. The engine's thread only.
#pragma once

#include "storage/environment.hpp"
#include "storage/log.hpp"

namespace waybill::storage {

class Spill {
 public:
  Spill(const Environment& environment, Salt salt, Log& log);

  // Starts to write about this many of the oldest bytes, unless a write is under way.
  void write(size_t bytes);
  void remove_dead_segments();

  // The disk refused the last write.
  bool is_stalled() const { return pause_.running(); }

 private:
  const Environment& environment_;
  const Salt salt_;
  Log& log_;
  Timer pause_;
  bool writing_ = false;
  bool failing_ = false;
};

}  // namespace waybill::storage
