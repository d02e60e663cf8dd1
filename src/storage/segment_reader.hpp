// Reads and verifies records on disk. Calls block, so only workers and start-up make them.
#pragma once

#include <functional>

#include "base/buffer.hpp"
#include "storage/disk.hpp"
#include "storage/format.hpp"

namespace waybill::storage {

// Records read from known places.
struct Fetched {
  struct Item {
    Extent extent;
    const char* record;  // null if it is damaged
  };

  Buffer bytes;
  std::vector<Item> items;  // in order of position
};

class SegmentReader {
 public:
  using Visitor = std::function<Result<>(const Record&)>;

  SegmentReader(Disk& disk, Salt salt) : disk_(&disk), salt_(salt) {}

  Disk& disk() const { return *disk_; }

  // Nothing if the header is damaged. Fails on another folder's file, or a newer format.
  Result<std::optional<FileHeader>> header(const std::string& name) const;

  Result<Fetched> fetch(std::vector<Extent> extents) const;

  // Visits the intact records from `from` up to the offset `end`, and steps over all else.
  Result<> scan(Position from, uint32_t end, const Visitor& visit) const;

  // "FILE, offset N", for the operator.
  std::string describe(Position position) const;

 private:
  Disk* disk_;
  Salt salt_;
};

}  // namespace waybill::storage
