// Brings a backup back, into a data folder or a cluster's database. The archive must have been
// verified. It blocks.
#pragma once

#include "backup/archive.hpp"
#include "postgres/import.hpp"

namespace waybill::backup {

// A data folder, locked, that data is gathered for beside whatever it has. Unless finish()
// succeeds, that is left as it was.
class FolderRestore {
 public:
  FolderRestore(std::filesystem::path folder, bool may_replace)
      : folder_(std::move(folder)), may_replace_(may_replace) {}
  FolderRestore(const FolderRestore&) = delete;
  ~FolderRestore();

  // Refuses a folder that is in use, or has data that may not be replaced. It changes nothing.
  Result<> check();
  Result<> gather(const ArchiveReader& archive, Time now);
  // What has been gathered of a journal, as a data folder. Only the first is kept.
  std::filesystem::path gathered(unsigned journal) const;
  // Returns where the earlier data is now, if there was any.
  Result<std::optional<std::filesystem::path>> finish(Time now);

 private:
  std::filesystem::path staging() const;
  std::vector<std::string> data_in(const std::filesystem::path& folder) const;

  const std::filesystem::path folder_;
  const bool may_replace_;
  std::optional<storage::Descriptor> lock_;
  bool is_gathering_ = false;
};

// Into a database that no node has run on. Files that were on a node's disk go into `data_folder`.
// Returns how many of those were left out, for want of one.
Result<uint64_t> restore_cluster(const ArchiveReader& archive, const postgres::Import& order,
                                 const std::filesystem::path& data_folder, Time now);

}  // namespace waybill::backup
