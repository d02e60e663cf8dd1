// Files as they were at one instant, for a backup to read while the broker goes on. Calls block,
// and come from one thread at a time, which may outlive the engine.
#pragma once

#include "storage/disk.hpp"

namespace waybill::storage {

class FrozenFiles {
 public:
  virtual ~FrozenFiles() = default;

  // Once, before any read.
  virtual Result<std::vector<Disk::Listed>> list() = 0;
  // Fills all of `into`. A file is read once, from start to end, and may be gone after that.
  virtual Result<> read(const Disk::Listed& file, uint64_t offset, std::span<char> into) = 0;
};

}  // namespace waybill::storage
