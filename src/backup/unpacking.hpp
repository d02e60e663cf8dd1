// Puts an archive's entries where they belong, whatever kind of place that is. It blocks.
#pragma once

#include "backup/archive.hpp"
#include "storage/catalog.hpp"

namespace waybill::backup {

class Destination {
 public:
  virtual ~Destination() = default;

  // As ArchiveReader::Visitor, for all but documents.
  virtual Result<> write(const Entry& entry, uint64_t offset, Bytes bytes) = 0;
  virtual Result<> commit(unsigned journal, std::vector<storage::Catalog::Change> changes) = 0;
};

// It also has each journal skip the message ids that may have been used between then and `now`.
Result<> unpack(const ArchiveReader& archive, Destination& destination, Time now);

// Writes entries as new files, and makes them durable together.
class FileWriter {
 public:
  // Its folders are made if they are missing.
  Result<> write(const std::filesystem::path& path, uint64_t offset, Bytes bytes);
  // That folder, and all below it.
  static Result<> sync_all(const std::filesystem::path& folder);

 private:
  std::optional<storage::Descriptor> file_;
};

}  // namespace waybill::backup
